// patch makes a node like another, and keeps what it can: with a node go the focus, the selection and how far it is scrolled.
// It leaves alone what the reader or the script has put there: a form, what is unfolded, and a fragment.
export function patch(node, fresh) {
  if (node.nodeName === "FORM" || node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  if (node.dataset.load) return;

  // Rows and buttons are matched by key, so that the one in focus never comes to stand for another job or action.
  const keyOf = (child) => `${child.nodeName} ${child.dataset?.key ?? child.dataset?.action ?? child.id}`;
  const spare = new Map();
  for (const child of [...node.childNodes].reverse()) {
    if (!spare.has(keyOf(child))) spare.set(keyOf(child), []);
    spare.get(keyOf(child)).push(child);
  }
  const children = [...fresh.childNodes].map((child) => {
    const old = spare.get(keyOf(child))?.pop();
    if (old) patch(old, child);
    return old ?? child;
  });
  for (const unused of spare.values()) unused.forEach((child) => child.remove());
  let next = node.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}
