// Making elements, and renewing them in place. Text only ever becomes a text node.

const byId = (id) => document.getElementById(id);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

// Each item is { key, data, make, update }. A child whose data is as it was stays untouched, with
// its focus, its selection and whatever is unfolded in it.
function reconcile(parent, items) {
  const old = new Map([...parent.children].map((child) => [child.key, child]));
  const wanted = items.map(({ key, data, make, update }) => {
    const [before, signature] = [old.get(key), JSON.stringify([isChinese, data])];
    old.delete(key);
    const child = before?.signature === signature ? before : make(before);
    update?.(child);
    return Object.assign(child, { key, signature });
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

function highlighted(text, words) {
  if (!words.length) return [text];
  const pattern = words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|");
  return text.split(new RegExp(`(${pattern})`, "gi")).map((part, n) => (n % 2 ? element("mark", {}, part) : part));
}
