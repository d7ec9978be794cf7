// Builds elements from text, which is never read as HTML.

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const built = document.createElement(tag);
  built.className = className;
  built.append(...children);
  return built;
}

/** @param {number} count */
export function times(count) {
  return count === 1 ? "once" : `${count.toLocaleString("en")} times`;
}
