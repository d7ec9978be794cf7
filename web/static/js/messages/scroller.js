// Keeps a thread's place while its content changes.

/**
 * Starts box at its end. From then on it follows new entries while the reader
 * is at the end, and otherwise keeps what they are reading still.
 * @param {HTMLElement} box
 */
export function keepPlace(box) {
  let atEnd = true;
  /** @type {{entry: Element, top: number} | undefined} */
  let anchor;
  const toEnd = () => void (box.scrollTop = box.scrollHeight);
  const measure = () => (atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40);

  box.addEventListener("scroll", measure);
  box.addEventListener("live:before", () => {
    measure();
    const edge = box.getBoundingClientRect().top;
    const entry = [...box.querySelectorAll("article")].find((child) => child.getBoundingClientRect().bottom > edge);
    anchor = entry && { entry, top: entry.getBoundingClientRect().top };
  });
  box.addEventListener("live:after", () => {
    if (atEnd) toEnd();
    else if (anchor?.entry.isConnected) box.scrollTop += anchor.entry.getBoundingClientRect().top - anchor.top;
  });
  new ResizeObserver(() => atEnd && toEnd()).observe(box);

  toEnd();
  box.querySelector(".hit")?.scrollIntoView({ block: "center" });
  measure();
  return { toEnd, atEnd: measure };
}
