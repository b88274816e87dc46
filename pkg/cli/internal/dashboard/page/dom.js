// Views describe elements, and render() changes the document to match. Elements that stay keep their focus, scroll
// position and selection through a live update. A string only ever becomes a text node or an attribute's value.

/** @typedef {string | number | boolean | undefined | ((event: Event) => void)} Property */
/** @typedef {{tag: string, properties: Record<string, Property>, children: Content[]}} Description */
/** @typedef {Description | string} Content */
/** @typedef {Content | number | false | undefined} Child */

/**
 * Describes an element. The tag may be followed by classes, as in "p.note". A property that is a function handles
 * the event of that name. A child that is false or undefined is left out.
 * @param {string} selector
 * @param {Record<string, Property>} [properties]
 * @param {...(Child | Child[])} children
 * @returns {Description}
 */
export function h(selector, properties = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const className = [...classes, properties.class].filter(Boolean).join(" ");
  return { tag, properties: { ...properties, class: className || undefined }, children: contentOf(children.flat()) };
}

/** An absent child keeps its place as empty text, so that its siblings are matched with the same elements. @param {Child[]} children */
function contentOf(children) {
  return children.map((child) => (typeof child === "object" ? child : child === false || child === undefined ? "" : String(child)));
}

/** @type {WeakMap<Node, Description>} */
const rendered = new WeakMap();

/** @param {Element} parent @param {Child[]} children */
export function render(parent, children) {
  const wanted = contentOf(children);
  const keys = new Set(wanted.map((content) => (typeof content === "string" ? undefined : content.properties.key)));
  /** @type {Map<Property, ChildNode>} */
  const keyed = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keyOf(node);
    if (key !== undefined && keys.has(key)) keyed.set(key, node);
    else if (key !== undefined) node.remove();
  }

  let next = parent.firstChild;
  for (const content of wanted) {
    const key = typeof content === "string" ? undefined : content.properties.key;
    const candidate = key !== undefined ? keyed.get(key) : next && keyOf(next) === undefined ? next : undefined;
    keyed.delete(key);
    const node = update(candidate, content, parent);
    if (candidate && candidate === next) {
      next = next.nextSibling;
      if (node !== candidate) candidate.replaceWith(node);
    } else {
      parent.insertBefore(node, next);
    }
  }
  while (next) {
    const surplus = next;
    next = next.nextSibling;
    surplus.remove();
  }
}

/** @param {Node} node */
function keyOf(node) {
  return rendered.get(node)?.properties.key;
}

/**
 * Returns the node brought up to date, or a new one if it is of another kind.
 * @param {ChildNode | undefined} node @param {Content} content @param {Element} parent
 * @returns {ChildNode}
 */
function update(node, content, parent) {
  if (typeof content === "string") {
    if (!(node instanceof Text)) return new Text(content);
    if (node.data !== content) node.data = content;
    return node;
  }
  const namespace = content.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = node instanceof Element && node.localName === content.tag ? node : document.createElementNS(namespace, content.tag);
  const before = rendered.get(element)?.properties ?? {};
  for (const name of Object.keys({ ...before, ...content.properties })) {
    if (name !== "key" && before[name] !== content.properties[name]) setProperty(element, name, before[name], content.properties[name]);
  }
  rendered.set(element, content);
  render(element, content.children);
  return element;
}

/** @param {Element} element @param {string} name @param {Property} before @param {Property} value */
function setProperty(element, name, before, value) {
  if (typeof before === "function") element.removeEventListener(name, before);
  if (typeof value === "function") element.addEventListener(name, value);
  else if (name === "value" && element instanceof HTMLInputElement) element.value = String(value ?? "");
  else if (value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : String(value));
}

/** The value of the field that an event came from. @param {Event} event */
export function valueOf({ target }) {
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement ? target.value : "";
}
