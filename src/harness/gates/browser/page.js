// Runs inside the page. Finds elements as a user would, and says why when it cannot.
// The driver's own `find` does not wait, matches parts of names, and accepts elements that nobody can see.
(() => {
  const FIELDS = "input, select, textarea, [contenteditable], [aria-label], [aria-labelledby], button, output";
  const CONTROLS = "a, button, input, label, summary, [role=button]";
  const ROWS = "li, tr, article, [role=row], [role=listitem]";
  const SECTIONS = `section, fieldset, dialog, form, nav, aside, details, main, body,
    [role=region], [role=group], [role=dialog], [role=alertdialog], [role=tabpanel]`;
  const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, caption, summary, [role=heading]";
  const ROLES = `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader
    combobox complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid gridcell
    group heading image insertion link list listbox listitem log main mark marquee math menu menubar menuitem
    menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio radiogroup region row rowgroup
    rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript switch tab table
    tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`.split(/\s+/);
  // Marks where an inline element starts or ends. It may part two words, or lie within one.
  const SEAM = "\0";
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const frame = () => Promise.race([new Promise(requestAnimationFrame), pause(100)]);
  const lower = (text) => (text ?? "").normalize().replace(/\s+/g, " ").trim().toLowerCase();
  const tidy = (text) => lower(text?.replaceAll(SEAM, ""));
  // "Email *" and "Email:" are both the label Email, but "-5" is not 5, nor "C#" C.
  const bare = (text) => tidy(text).match(/(?:[-−+\p{Sc}]+(?=\p{N}))?[\p{L}\p{N}](?:.*[\p{L}\p{N}])?[%+#\p{Sc}]*/u)?.[0] ?? tidy(text);
  const same = (found, wanted) => bare(found) === bare(wanted);
  const parent = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const inside = (node, outer) => !!node && (node === outer || inside(parent(node), outer));
  const ancestry = (node) => (node ? [node, ...ancestry(parent(node))] : []);
  const prefer = (elements, wanted) => (elements.some(wanted) ? elements.filter(wanted) : elements);
  const children = (node) => {
    const slotted = node.assignedNodes?.() ?? [];
    return slotted.length ? slotted : [...(node.shadowRoot ?? node).childNodes];
  };
  const everything = (root = document) =>
    [...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? [each, ...everything(each.shadowRoot)] : each));

  // Words and numbers match whole: "saved" is not in "unsaved", nor "5" in "15", "5.99" or "-5".
  // Of a very long word, such as an id, the start is enough. Scripts without case may have no spaces to go by.
  function mentioning(wanted, texts) {
    const words = tidy(wanted);
    const letters = [...words].map((each) => (each === " " ? "[ \\0]+" : each.replace(/[.*+?^${}()|[\]\\]/, "\\$&")));
    const start = /^\d/.test(words) ? /(?<!\d[.,]?|(?:^| )[-−])/ : /^\p{Cased}/u.test(words) ? /(?<!\p{Cased})/u : /(?:)/;
    const end = /\d$/.test(words) ? /(?![.,]?\d)/ : /\p{Cased}$/u.test(words) ? /(?:(?![\p{Cased}\d])|(?=[\p{Cased}\d]{20}))/u : /(?:)/;
    const pattern = new RegExp(start.source + letters.join("\\0*") + end.source, "u");
    return [...texts.keys()].filter((each) => pattern.test(lower(texts.get(each))));
  }

  const drawn = (element) =>
    getComputedStyle(element).display === "contents"
      ? drawn(parent(element))
      : element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

  // A closed panel, text meant for screen readers, or a drawer or a slide that no scrolling brings into view.
  function collapsed(element) {
    const box = element.getBoundingClientRect();
    const { overflow, display, position } = getComputedStyle(element);
    if (display === "contents" || element.matches("html, body")) return false;
    if (Math.min(box.width, box.height) <= 1) return overflow !== "visible" || pastTheStart(element, box);
    if (position === "fixed") return apart(box, new DOMRect(0, 0, innerWidth, innerHeight));
    return pastTheStart(element, box) || cutOff(element, box);
  }

  const apart = (one, other) => one.right <= other.left || one.left >= other.right || one.bottom <= other.top || one.top >= other.bottom;

  function pastTheStart(element, { right, bottom }) {
    if (right >= 0 && bottom >= 0) return false;
    const scrolled = (side) => ancestry(element).reduce((sum, each) => sum + each[side], 0);
    // A list that is laid out backwards, as a chat is, scrolls towards the start.
    const backwards = ancestry(element).some((each) => /reverse|rtl/.test(getComputedStyle(each).flexDirection + getComputedStyle(each).direction));
    return !backwards && (right + scrolled("scrollLeft") < 0 || bottom + scrolled("scrollTop") < 0);
  }

  function cutOff(element, box) {
    for (let up = element; !/absolute|fixed/.test(getComputedStyle(up).position); ) {
      up = parent(up);
      if (!up || up.matches("html, body")) break;
      const { overflow } = getComputedStyle(up);
      if (/auto|scroll/.test(overflow)) break;
      if (/^(hidden|clip)$/.test(overflow)) return apart(box, up.getBoundingClientRect());
    }
    return false;
  }

  function inked(element) {
    const { fontSize, color } = getComputedStyle(element);
    const clear = /^rgba\(.*, 0\)$/.test(color) && !ancestry(element).some((each) => getComputedStyle(each).backgroundClip.includes("text"));
    return fontSize !== "0px" && !clear;
  }

  function visible(element) {
    if (!drawn(element)) return false;
    for (let up = element; up; up = parent(up)) if (collapsed(up)) return false;
    const { width, height } = element.getBoundingClientRect();
    return width * height > 1 || !!element.textContent.trim();
  }

  // The text that a user can read in each element, in one pass.
  function readable() {
    const texts = new Map();
    const read = (element) => {
      const { display } = getComputedStyle(element);
      if (element.localName === "br") return " ";
      if (display === "none" || collapsed(element)) return "";
      const shown = drawn(element) && inked(element) && !element.matches("details:not([open]), textarea, canvas, video, audio, iframe");
      texts.set(element, "");
      let text = children(element)
        .map((node) => (node instanceof Element ? read(node) : shown && node instanceof Text ? node.data : ""))
        .join("");
      if (shown && element.matches("input[type=submit], input[type=button]")) text = element.value;
      if (shown && element.localName === "select") text = element.selectedOptions[0]?.text ?? "";
      texts.set(element, text);
      return display === "inline" || display === "contents" ? SEAM + text + SEAM : ` ${text} `;
    };
    if (document.body) read(document.body);
    return texts;
  }

  function innermost(elements) {
    const outer = new Set();
    for (const each of elements) for (let up = parent(each); up && !outer.has(up); up = parent(up)) outer.add(up);
    return elements.filter((each) => !outer.has(each));
  }

  class Unclear extends Error {}

  // The elements that bear these words as their title. A heading "Done (3)" comes before a button "Done".
  function titles(words, texts) {
    const whole = (text) => same(text, words) || same(tidy(text).replace(/\W*\d+\W*$/, ""), words);
    let found = innermost(mentioning(words, texts).filter(visible));
    found = prefer(found, (each) => [texts.get(each), ...children(each).map((node) => node.data)].some(whole));
    found = prefer(found, (each) => !each.closest("button, select") || each.closest(HEADINGS));
    return prefer(found, (each) => each.closest(HEADINGS));
  }

  // The row, card, column or section that a title stands for, as a list of elements. What a step looks for plays no
  // part in this, so it cannot grow until something matches.
  function part(title, texts) {
    const heading = title.closest(HEADINGS);
    const chain = ancestry(heading ?? title);
    const says = (each) => tidy(texts.get(each));
    const holdsMore = (box, own) => says(box) !== says(own) || [...box.querySelectorAll(CONTROLS)].some((each) => !inside(own, each));
    const alike = (one, other) =>
      one?.localName === other.localName && (one.className === other.className || [...one.classList].some((name) => other.classList.contains(name)));
    // One of several that are built the same way, with a title in the same place.
    const repeated = (box, depth) =>
      !(heading && box === heading) &&
      [...box.parentNode.children].some((other) => {
        if (other === box || other.localName !== box.localName) return false;
        const twin = chain.slice(0, depth).reduceRight((at, step) => at?.children[[...step.parentNode.children].indexOf(step)], other);
        return alike(twin, chain[0]) && says(twin) && (holdsMore(box, chain[0]) || holdsMore(other, twin));
      });
    const outer = chain.find((each, depth) => each.matches(`${ROWS}, ${SECTIONS}`) || (!each.closest("td, th") && repeated(each, depth)));
    if (heading) return headed(heading, outer);
    if (outer.matches(ROWS) || !outer.matches(SECTIONS) || repeated(outer, chain.indexOf(outer))) return [outer];
    // It is the only one of its kind, so take the least that holds more than the title and a count.
    const words = (each) => says(each).replace(/\P{L}/gu, "");
    const group = chain.slice(0, chain.indexOf(outer) + 1).find((each) => words(each) !== words(title) || each.querySelector(CONTROLS));
    return [group && !group.matches("body, main") && !group.querySelector("h1") ? group : title];
  }

  // What comes under a heading, up to the next one that is as high.
  function headed(heading, outer) {
    const rank = (each) => Number(each.ariaLevel ?? each.localName.match(/\d/)?.[0] ?? 2);
    const isPeer = (each) => each !== heading && rank(each) <= rank(heading) && ancestry(each).length <= ancestry(heading).length;
    const peers = [...outer.querySelectorAll(HEADINGS)].filter(isPeer);
    const holdsPeer = (box) => peers.some((each) => inside(each, box));
    if (!peers.length && !outer.matches("body, main")) return [outer];
    const top = ancestry(heading).find((each) => each === outer || parent(each) === outer || holdsPeer(parent(each)));
    const found = [top];
    // Where the heading stands alone, or with a count or a button, its content comes after it.
    if ([...top.children].every((each) => top === heading || inside(heading, each) || each.matches("span, small, a, button, svg, img"))) {
      for (let next = top.nextElementSibling; next && !holdsPeer(next) && !next.matches("footer"); next = next.nextElementSibling) found.push(next);
    }
    return found;
  }

  // The part of the page that `within`, or the end of a drag, names.
  function container(target, texts) {
    const { text, nth, within, near, ...others } = target;
    let found;
    if (text && !Object.keys(others).length) {
      const inReach = reach(target, texts);
      const named = (each) => each.matches("[aria-label], [aria-labelledby]") && !each.matches(`${CONTROLS}, select`) && same(each.computedName, text);
      found = innermost(everything().filter((each) => named(each) && drawn(each) && inReach(each))).map((each) => [each]);
      if (!found.length) found = titles(text, new Map([...texts].filter(([each]) => inReach(each)))).map((each) => part(each, texts));
      if (nth) found = found.slice(nth - 1, nth);
    } else {
      found = matches("within", target, texts).map((each) => (each.matches(HEADINGS) ? part(each, texts) : [each]));
    }
    found = [...new Map(found.map((boxes) => [boxes[0], boxes])).values()];
    const name = target.name ?? target.label ?? text ?? target.testid ?? target.role;
    if (!found.length) throw new Unclear(`no part of the page is '${name}'`);
    if (found.length > 1) throw new Unclear(`${found.length} parts of the page are '${name}'. Add role, within or nth`);
    return found[0];
  }

  // Whether an element is where `within` and `near` say. A place that is not there is no evidence, even for not_see.
  function reach({ within, near }, texts) {
    const holding = (boxes) => (element) => !boxes || boxes.some((box) => inside(element, box));
    const isWithin = holding(within && container(within, texts));
    if (!near) return isWithin;
    const anchors = titles(near, new Map([...texts].filter(([each]) => isWithin(each))));
    if (!anchors.length) throw new Unclear(`'${near}' is not on the page, so nothing is near it`);
    const isNear = holding(anchors.flatMap((each) => part(each, texts)));
    return (element) => isWithin(element) && isNear(element);
  }

  // A label's text stands for its field.
  const control = (element) => (element.matches("input, select, textarea, button") ? element : element.closest("label")?.control ?? element);
  // Each of these is undefined for an element that cannot have it, which is then in neither state.
  function checked(element) {
    if (/^(checkbox|radio)$/.test(element.type)) return element.indeterminate ? "mixed" : element.checked;
    return { true: true, false: false, mixed: "mixed" }[element.closest("[aria-checked]")?.ariaChecked];
  }
  function disabled(element) {
    if (element.closest(":is(button, input, select, textarea, option):disabled, [aria-disabled=true], [inert]")) return true;
    return element.closest(`${CONTROLS}, select, textarea, fieldset, [contenteditable], [tabindex], [role]`) ? false : undefined;
  }
  const focused = (element) => [element, element.closest(CONTROLS)].some((each) => each?.matches(":not(body):focus"));
  function value(element) {
    if (element.localName === "select") return element.selectedOptions[0]?.text ?? "";
    if (element.matches("input, textarea, output, progress, meter")) return String(element.value);
    return element.ariaValueNow ?? (element.matches("button:not([role])") ? undefined : element.innerText);
  }
  const STATES = {
    checked: [checked, true],
    unchecked: [checked, false],
    disabled: [disabled, true],
    enabled: [disabled, false],
    focused: [focused, true],
  };
  // Styled boxes and file pickers hide the input, and show its label.
  const face = (element) =>
    [element, ...(/^(checkbox|radio|file)$/.test(element.type) ? element.labels : [])].find(visible);

  const labels = (element) => [element.computedName, ...[...(element.labels ?? [])].map((each) => each.innerText)];

  const roleOf = (target) => tidy(target.role).replace(/^img$/, "image");

  function matches(verb, target, texts = target.text || target.near || target.within ? readable() : null) {
    const role = roleOf(target);
    const inReach = reach(target, texts);
    let found = (target.text ? mentioning(target.text, texts) : everything()).filter(
      (each) =>
        (!target.testid || each.dataset?.testid === target.testid) &&
        (!target.placeholder || same(each.getAttribute("placeholder"), target.placeholder)) &&
        (!role || each.computedRole === role) &&
        (!target.name || same(each.computedName, target.name)) &&
        (!target.label || (each.matches(FIELDS) && labels(each).some((name) => same(name, target.label)))) &&
        (verb === "within" ? drawn(each) : face(each)) && // an empty list has no size
        inReach(each),
    );
    if (target.text || !role) found = innermost(found);
    const acts = !/see$|within/.test(verb);
    if (acts && target.text) {
      const isWhole = (each) => same(texts.get(each), target.text);
      // A card may be named by its title, as in {role: listitem, text: milk}.
      found = prefer(found, isWhole).filter((each) => isWhole(each) || (each.matches(ROWS) && role && everything(each).some(isWhole)));
    }
    // The button "Sign in" rather than the heading, and the field "Search" rather than its button.
    if (acts || target.state || target.value !== undefined) {
      const pointed = /click|drag/.test(verb) || (!acts && !target.label);
      found = prefer(found, (each) => each.closest(pointed ? `${CONTROLS}, select, textarea` : "input, select, textarea"));
    }
    if (acts && target.name) found = prefer(found, (each) => tidy(each.computedName) === tidy(target.name));
    if (target.nth) found = found.slice(target.nth - 1, target.nth);
    const [read, wanted] = STATES[target.state] ?? [];
    if (read && found.length && found.every((each) => read(control(each)) === undefined)) throw new Unclear(`it cannot be ${target.state}. Name the control itself`);
    return found.filter((each) => (!read || read(control(each)) === wanted) && (target.value === undefined || value(control(each)) === target.value));
  }

  function absence(verb, target) {
    const words = target.name ?? target.label ?? target.text;
    const { value, state, ...plain } = target;
    if ((state || value !== undefined) && matches("see", plain).length) return state ? `it is not ${state}` : "it holds another value";
    const hidden = (each) => !visible(each) && !each.matches("head *, script, style") && [each.textContent, each.ariaLabel].some((text) => same(text, words));
    if (target.nth && matches(verb, { ...plain, nth: 0 }).length) return `fewer than ${target.nth} elements match`;
    if (target.near && matches(verb, { ...plain, nth: 0, near: "" }).length) return "no match is in a row with that text";
    if (target.within && matches(verb, { ...plain, nth: 0, near: "", within: null }).length) return "it is elsewhere on the page";
    if (words && everything().some(hidden)) return "it is in the page, but hidden";
    return unmatched(verb, target);
  }

  // The words may well be on the page, so say what kind of element had to bear them.
  function unmatched(verb, { role, name, label, text, placeholder, testid }) {
    const kind = role ?? (label || placeholder ? "field" : "element");
    const usual = { check: "checkbox", uncheck: "checkbox", select: "combobox" }[verb] ?? "textbox";
    if (label) return `no ${kind} has that label. Name one that has none as in {role: ${role ?? usual}, near: ${label}}`;
    if (name) return `no ${kind} has that as its whole name`;
    if (placeholder || testid) return `no ${kind} has that ${placeholder ? "placeholder" : "data-testid"}`;
    if (role) return text ? `no ${role} has that text` : `there is no ${role}`;
    return matches("see", { text }).length ? "it is only part of a longer text. Give the whole text" : "it is not on the page";
  }

  // Of as much of a box as is on the screen.
  const middle = ({ left, top, right, bottom }) => ({
    x: Math.floor((Math.max(left, 0) + Math.min(right, innerWidth)) / 2),
    y: Math.floor((Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2),
  });

  // Where to point, once the element has stopped moving and nothing lies over it.
  async function aim(element) {
    const shown = face(element);
    const box = () => JSON.stringify(shown.getBoundingClientRect());
    for (const block of ["nearest", "center"]) {
      shown.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
      const before = box();
      await frame();
      if (box() !== before || !shown.isConnected) return { problem: "it keeps moving" };
      const { x, y } = middle([...shown.getClientRects()].find((each) => each.width) ?? shown.getBoundingClientRect());
      const hit = shown.getRootNode().elementFromPoint(x, y);
      if ([shown.closest(CONTROLS) ?? shown, ...(element.labels ?? [])].some((each) => inside(hit, each))) return { x, y };
    }
    return { problem: "something covers it, or it is off the screen" };
  }

  function put(element, text) {
    // The prototype's setter, since React replaces the element's own and would miss the change.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, text);
    return changed(element);
  }

  function changed(element) {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return { done: true };
  }

  const PREPARE = {
    fill(element, { text, secret }) {
      if (element.readOnly || !(element.isContentEditable || element.matches("input, textarea"))) return { problem: "it takes no text" };
      element.focus();
      if (secret) element.style.webkitTextSecurity = "disc";
      if (/^(date|time|month|week|datetime-local|color|range)$/.test(element.type)) return put(element, text);
      element.select ? element.select() : getSelection().selectAllChildren(element);
      return { password: element.type === "password" };
    },
    select(element, { option }) {
      if (element.localName !== "select") return { problem: "it is not a <select>. Click it, then click the option" };
      // The whole text comes first: "> 5" is not "< 5", and one option's value may be another's text.
      let choices = [...element.options].filter((each) => same(each.text, option) || each.value === option);
      choices = prefer(choices, (each) => same(each.text, option));
      choices = prefer(choices, (each) => tidy(each.text) === tidy(option));
      const choice = choices.find((each) => !each.matches(":disabled"));
      return choice ? put(element, choice.value) : { problem: "it has no such option" };
    },
    upload(element, { name, type, content }) {
      if (element.type !== "file") return { problem: "it is not a file input" };
      const files = new DataTransfer();
      files.items.add(new File([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))], name, { type }));
      element.files = files.files;
      return changed(element);
    },
    drag: grip,
    check: (element) => ({ done: checked(control(element)) === true }),
    uncheck: (element) => (checked(control(element)) === undefined ? { problem: "it is not a checkbox" } : { done: !checked(control(element)) }),
  };

  // A form that was meant for a script, whose handler forgot preventDefault(). If it saves first, the page comes back
  // looking right, and no step can tell. A form that says where it goes, or has only fields to send, is the server's.
  function noteReload({ target: form, submitter, isTrusted, defaultPrevented }) {
    if (!isTrusted || defaultPrevented || !form.isConnected) return;
    if (form.matches("[action], [method], [target]") || submitter?.matches("[formaction], [formmethod], [formtarget]")) return;
    // React and Vue keep an element's handlers in a property of it.
    const handled = form.onsubmit || Reflect.ownKeys(form).some((key) => /^(__reactProps|Symbol\(_vei|_vei)/.test(String(key)) && form[key].onSubmit);
    if (handled || new FormData(form, submitter).keys().next().done) throw new Error(`harness: a form reloads ${location.pathname}`);
  }

  function beforeAction({ confirm = true, answer }) {
    addEventListener("submit", (window[Symbol.for("harness.noteReload")] ??= noteReload));
    // A real dialog would block the click that opened it.
    window.confirm = () => confirm;
    window.prompt = (_, suggested) => (confirm ? (answer ?? suggested ?? "") : null);
  }

  // Where to let go, so that the pointer is inside the target and the dragged thing as near its middle as can be.
  // Some libraries go by the one, and some by the other.
  async function dropPoint(target, grip) {
    const shown = container(target, readable()).findLast(visible);
    if (!shown) return { problem: "it has no size" };
    shown.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    await frame();
    const box = shown.getBoundingClientRect();
    const { x, y } = middle(box);
    const limited = (shift, room) => Math.round(Math.sign(shift) * Math.min(Math.abs(shift), room * 0.8));
    return { x: x + limited(grip.x, Math.min(x, x - box.left, innerWidth - x)), y: y + limited(grip.y, Math.min(y, y - box.top, innerHeight - y)) };
  }

  // How far the point is from the middle of the card that it would drag. A narrow thing is only the card's handle.
  function grip(element, point) {
    const card = ancestry(element).find((each) => each.matches(`${ROWS}, [draggable=true], [aria-roledescription]`) && each.offsetWidth > 60);
    const { x, y } = card ? middle(card.getBoundingClientRect()) : point;
    return { grip: { x: point.x - x, y: point.y - y } };
  }

  // Anything is absent from an empty page, and nothing has a role that is misspelt.
  function absent(target, found) {
    if (found.length) return { problem: "it is on the page" };
    if (target.role && !ROLES.includes(roleOf(target)) && !/^(doc|graphics)-/.test(target.role)) return { problem: `there is no role ${target.role}` };
    const shows = (each) => visible(each) && (each.matches("img, svg, canvas, video, iframe, input, textarea, button") || each.innerText?.trim());
    return document.body?.innerText.trim() || everything().some(shows) ? {} : { problem: "the page is blank" };
  }

  async function attempt(verb, target, input) {
    if (verb === "drop") return dropPoint(target, input);
    const found = matches(verb, target);
    if (verb === "not_see") return absent(target, found);
    if (!found.length) return { problem: absence(verb, target) };
    if (verb === "see") return target.count && target.count !== found.length ? { problem: `there are ${found.length}` } : {};
    if (found.length > 1) return { problem: `${found.length} elements match. Add near, within or nth` };
    if (disabled(found[0]) && verb !== "hover") return { problem: "it is disabled" };
    const point = await aim(found[0]);
    if (point.problem) return point;
    beforeAction(target);
    return { ...point, ...PREPARE[verb]?.(found[0], verb === "drag" ? point : input) };
  }

  const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth > 1;

  return {
    beforeAction,

    async step(verb, target, input, patience) {
      for (const end = performance.now() + patience; ; await frame()) {
        const result = await attempt(verb, target, input).catch((error) => {
          if (error instanceof Unclear) return { problem: error.message };
          throw error;
        });
        if (!result.problem || performance.now() > end) return { ...result, overflow: overflow() };
      }
    },

    store(storage) {
      for (const [kind, items] of Object.entries(storage)) for (const item of Object.entries(items)) window[`${kind}Storage`].setItem(...item);
    },

    async rest(frames = 2) {
      // A page that is streamed has its first three seconds to arrive.
      while (document.readyState === "loading" && performance.now() < 3000) await frame();
      while (frames--) await frame();
      return performance.getEntriesByType("resource").map((each) => each.name);
    },

    // A library glides the thing into place, shows it twice meanwhile, and swallows the click that ends a drag.
    async landed() {
      await pause(80);
      const gliding = document.getAnimations().filter((each) => each.effect?.getComputedTiming().endTime < 1000);
      await Promise.race([Promise.allSettled(gliding.map((each) => each.finished)), pause(1000)]);
    },

    inspect() {
      const edge = document.documentElement.clientWidth + 1;
      const scrolls = overflow() && !/hidden|clip/.test([document.documentElement, document.body].map((each) => getComputedStyle(each).overflowX));
      const wide = scrolls ? everything().filter((each) => each.getBoundingClientRect().right + scrollX > edge) : [];
      const broken = (each) => each.localName === "img" && each.currentSrc && each.complete && !each.naturalWidth && each.checkVisibility();
      return {
        path: location.pathname,
        width: scrolls ? document.documentElement.scrollWidth : 0,
        wide: wide.slice(0, 3).map((each) => [each.localName, ...each.classList].join(".") + (each.id && `#${each.id}`)),
        images: everything().filter(broken).map((each) => each.currentSrc),
      };
    },

    // Makes two screenshots of the same page equal, and keeps secrets out of them.
    async pose(masks, secrets) {
      await Promise.race([document.fonts.ready, pause(2000)]);
      for (const each of document.getAnimations()) each.effect?.getComputedTiming().endTime === Infinity ? each.cancel() : each.finish();
      const secret = (text) => typeof text === "string" && secrets.some((each) => text.includes(each));
      for (const element of everything()) {
        if (element.matches("input, textarea, [contenteditable]")) element.style.caretColor = "transparent";
        const telling = secret(element.value) || [...element.childNodes].some((node) => secret(node.data));
        if (telling || masks.some((each) => element.matches(each))) element.style.setProperty("opacity", "0", "important");
      }
      const { scrollWidth, scrollHeight } = document.documentElement;
      return { height: scrollHeight, fits: scrollWidth <= innerWidth && scrollHeight <= innerHeight };
    },
  };
})()
