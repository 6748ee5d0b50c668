// The probe for Rust. It is joined into one line, so comments go only here. `event` is 0 for a call and 1 for a result.
// It returns the first letter of the break. A test's thread has the test's name.
#[allow(warnings)]
fn PROBE(number: usize, event: usize) -> u8 {
    extern crate std;
    use std::io::Write;
    std::thread_local!(static KNOWN: std::cell::RefCell<std::vec::Vec<(usize, usize, u8)>> = std::default::Default::default());
    let find = |known: &std::cell::RefCell<std::vec::Vec<(usize, usize, u8)>>| {
        known.borrow().iter().find(|each| each.0 == number && each.1 == event).map(|each| each.2)
    };
    let how = KNOWN.try_with(find).ok().and_then(|how| how).unwrap_or_else(|| {
        let folder = std::path::Path::new("FOLDER");
        let breaks = std::fs::read_to_string(folder.join("breaks")).unwrap();
        let how = breaks.split(&std::format!(" {}:", number)[..]).nth(1).map_or(0, |rest| rest.as_bytes()[0]);
        let line = std::format!("{} {} {}\n", number, ["call", "value"][event], std::thread::current().name().unwrap_or(""));
        std::fs::OpenOptions::new().append(true).open(folder.join("trace")).unwrap().write_all(line.as_bytes()).unwrap();
        let _ = KNOWN.try_with(|known| known.borrow_mut().push((number, event, how)));
        how
    });
    std::assert!(how != b't', "harness broke this function");
    how
}
