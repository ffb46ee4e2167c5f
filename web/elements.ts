/** An element of index.html, of the kind that the caller expects. */
export function element<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} #${id}.`);
}

export function part(id: string): HTMLElement {
  return element(id, HTMLElement);
}

export function button(id: string, onClick?: () => void): HTMLButtonElement {
  const found = element(id, HTMLButtonElement);
  if (onClick) found.addEventListener("click", onClick);
  return found;
}

/** Strings among the children become text, never markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
