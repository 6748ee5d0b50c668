// Runs inside the page. Finds elements as a user would, and says why when it cannot.
// The driver's own `find` does not wait, matches parts of names, and accepts elements that nobody can see.
(() => {
  const FIELDS = "input, select, textarea, [contenteditable], [aria-label], [aria-labelledby], button, output";
  const CONTROLS = "a, button, input, label, summary, [role=button]";
  const ROWS = "li, tr, article, [role=row], [role=listitem]";
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const frame = () => Promise.race([new Promise(requestAnimationFrame), pause(100)]);
  const tidy = (text) => (text ?? "").normalize().replace(/\s+/g, " ").trim().toLowerCase();
  // "Email *" and "Email:" are both the label Email.
  const bare = (text) => tidy(text).replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "") || tidy(text);
  const same = (found, wanted) => bare(found) === bare(wanted);
  const parent = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const inside = (node, outer) => !!node && (node === outer || inside(parent(node), outer));
  const children = (node) => {
    const slotted = node.assignedNodes?.() ?? [];
    return slotted.length ? slotted : [...(node.shadowRoot ?? node).childNodes];
  };
  const everything = (root = document) =>
    [...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? [each, ...everything(each.shadowRoot)] : each));

  // A number matches whole: "1 item" is not in "11 items".
  function mentioning(wanted, texts) {
    const literal = tidy(wanted).replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    const pattern = new RegExp(literal.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"));
    return [...texts.keys()].filter((each) => pattern.test(tidy(texts.get(each))));
  }

  const drawn = (element) =>
    getComputedStyle(element).display === "contents"
      ? drawn(parent(element))
      : element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

  // A closed panel, or text meant for screen readers.
  function collapsed(element) {
    const { width, height, right } = element.getBoundingClientRect();
    const { overflow, display } = getComputedStyle(element);
    if (display === "contents" || element.matches("html, body")) return false;
    return right + scrollX < 0 || (Math.min(width, height) <= 1 && overflow !== "visible");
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
      const shown = drawn(element) && !element.matches("details:not([open])");
      texts.set(element, "");
      let text = children(element)
        .map((node) => (node instanceof Element ? read(node) : shown && node instanceof Text ? node.data : ""))
        .join("");
      if (shown && element.matches("input[type=submit], input[type=button]")) text = element.value;
      if (shown && element.localName === "select") text = element.selectedOptions[0]?.text ?? "";
      texts.set(element, text);
      return display === "inline" || display === "contents" ? text : ` ${text} `;
    };
    if (document.body) read(document.body);
    return texts;
  }

  function innermost(elements) {
    const outer = new Set();
    for (const each of elements) for (let up = parent(each); up && !outer.has(up); up = parent(up)) outer.add(up);
    return elements.filter((each) => !outer.has(each));
  }

  function near(elements, texts, words) {
    const anchors = innermost(mentioning(words, texts));
    const whole = anchors.filter((each) => [texts.get(each), ...children(each).map((node) => node.data)].some((text) => same(text, words)));
    const found = (whole.length ? whole : anchors).flatMap((anchor) => {
      for (let up = anchor; up; up = parent(up)) {
        const within = elements.filter((each) => inside(each, up));
        if (within.length || up.matches(ROWS)) return within;
      }
      return [];
    });
    return [...new Set(found)];
  }

  const checked = (element) => element.checked ?? element.getAttribute("aria-checked") === "true";
  const disabled = (element) => !!element.closest(":is(button, input, select, textarea):disabled, [aria-disabled=true]");
  const STATES = { checked, unchecked: (each) => !checked(each), disabled, enabled: (each) => !disabled(each) };
  const value = (element) => (element.localName === "select" ? element.selectedOptions[0]?.text : element.value ?? element.innerText);
  // Styled boxes and file pickers hide the input, and show its label.
  const face = (element) =>
    [element, ...(/^(checkbox|radio|file)$/.test(element.type) ? element.labels : [])].find(visible);

  const labels = (element) => [element.computedName, ...[...(element.labels ?? [])].map((each) => each.innerText)];
  const prefer = (elements, wanted) => (elements.some(wanted) ? elements.filter(wanted) : elements);

  function matches(verb, target) {
    const texts = target.text || target.near ? readable() : null;
    const role = tidy(target.role).replace(/^img$/, "image");
    let found = (target.text ? mentioning(target.text, texts) : everything()).filter(
      (each) =>
        (!target.testid || each.dataset?.testid === target.testid) &&
        (!target.placeholder || same(each.getAttribute("placeholder"), target.placeholder)) &&
        (!role || each.computedRole === role) &&
        (!target.name || same(each.computedName, target.name)) &&
        (!target.label || (each.matches(FIELDS) && labels(each).some((name) => same(name, target.label)))) &&
        face(each),
    );
    if (target.text || !role) found = innermost(found);
    if (target.near) found = near(found, texts, target.near);
    if (!verb.endsWith("see")) {
      if (target.text) found = found.filter((each) => same(texts.get(each), target.text));
      // The button "Sign in" rather than the heading, and the field "Search" rather than its button.
      found = prefer(found, (each) => each.closest(verb === "click" ? CONTROLS : "input, select, textarea"));
      if (target.name) found = prefer(found, (each) => tidy(each.computedName) === tidy(target.name));
    }
    if (target.nth) found = found.slice(target.nth - 1, target.nth);
    return found.filter(
      (each) =>
        (!target.state || STATES[target.state](each)) && (target.value === undefined || value(each) === target.value),
    );
  }

  function absence(verb, target) {
    const words = target.name ?? target.label ?? target.text;
    const { value, state, ...plain } = target;
    if ((state || value !== undefined) && matches("see", plain).length) return state ? `it is not ${state}` : "it holds another value";
    const hidden = (each) => !visible(each) && !each.matches("head *, script, style") && [each.textContent, each.ariaLabel].some((text) => same(text, words));
    if (target.nth && matches(verb, { ...plain, nth: 0 }).length) return `fewer than ${target.nth} elements match`;
    if (target.near && matches(verb, { ...plain, nth: 0, near: "" }).length) return "no match is in a row with that text";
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

  // Where to point, once the element has stopped moving and nothing lies over it.
  async function aim(element) {
    const shown = face(element);
    const box = () => JSON.stringify(shown.getBoundingClientRect());
    for (const block of ["nearest", "center"]) {
      shown.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
      const before = box();
      await frame();
      if (box() !== before || !shown.isConnected) return { problem: "it keeps moving" };
      const { left, top, right, bottom } = [...shown.getClientRects()].find((each) => each.width) ?? shown.getBoundingClientRect();
      const x = Math.floor((Math.max(left, 0) + Math.min(right, innerWidth)) / 2);
      const y = Math.floor((Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2);
      const hit = shown.getRootNode().elementFromPoint(x, y);
      const control = shown.closest(CONTROLS) ?? shown;
      if ([control, ...(element.labels ?? [])].some((each) => inside(hit, each))) return { x, y };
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
      const choice = [...element.options].find((each) => !each.disabled && (same(each.text, option) || each.value === option));
      return choice ? put(element, choice.value) : { problem: "it has no such option" };
    },
    upload(element, { name, type, content }) {
      if (element.type !== "file") return { problem: "it is not a file input" };
      const files = new DataTransfer();
      files.items.add(new File([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))], name, { type }));
      element.files = files.files;
      return changed(element);
    },
    check: (element) => ({ done: checked(element) }),
    uncheck: (element) => ({ done: !checked(element) }),
  };

  // A real dialog would block the click that opened it.
  function answer({ confirm = true, answer }) {
    window.confirm = () => confirm;
    window.prompt = (_, suggested) => (confirm ? (answer ?? suggested ?? "") : null);
  }

  async function attempt(verb, target, input) {
    const found = matches(verb, target);
    if (verb === "not_see") return found.length ? { problem: "it is on the page" } : {};
    if (!found.length) return { problem: absence(verb, target) };
    if (verb === "see") return target.count && target.count !== found.length ? { problem: `there are ${found.length}` } : {};
    if (found.length > 1) return { problem: `${found.length} elements match. Add near or nth` };
    if (disabled(found[0]) && verb !== "hover") return { problem: "it is disabled" };
    const point = await aim(found[0]);
    if (point.problem) return point;
    answer(target);
    return { ...point, ...PREPARE[verb]?.(found[0], input) };
  }

  const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth > 1;

  return {
    answer,

    async step(verb, target, input) {
      for (const end = performance.now() + 500; ; await pause(25)) {
        const result = await attempt(verb, target, input);
        if (!result.problem || performance.now() > end) return { ...result, overflow: overflow() };
      }
    },

    store(site) {
      for (const kind of ["localStorage", "sessionStorage"]) for (const { name, value } of site[kind]) window[kind].setItem(name, value);
    },

    async rest() {
      await frame();
      await frame();
      return performance.getEntriesByType("resource").map((each) => each.name);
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
      return document.documentElement.scrollHeight;
    },
  };
})()
