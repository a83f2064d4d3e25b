// Making and changing elements. Text goes in only as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

// These two leave alone what has not changed, so that focus stays and a screen reader is quiet.
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function fill(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (old.outerHTML !== child.outerHTML) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
}

// A line of a list. With `href` it is a link, with `onclick` a button. `key` tells lines apart
// that look alike but act differently.
export function row({ tone, title, detail, end, key, ...attributes }) {
  const tag = attributes.href ? "a" : attributes.onclick ? "button" : "div";
  return h("li", {}, h(tag, { class: "row", "data-tone": tone, "data-key": key, ...attributes },
    h("span", { class: "badge", "aria-hidden": true }),
    h("span", { class: "text" }, h("strong", {}, title), detail && h("small", {}, detail)),
    end));
}

export function press(group, key, value) {
  for (const button of group.children) button.ariaPressed = button.dataset[key] === value;
}
