// What a reader would see as broken: text that is cut off or printed over other text.

const SLACK = 1.5;

const holds = (outer, inner) =>
  inner.left >= outer.left - SLACK &&
  inner.right <= outer.right + SLACK &&
  inner.top >= outer.top - SLACK &&
  inner.bottom <= outer.bottom + SLACK;

// A line's box is taller than its letters, so neighbouring lines may share a little of it.
const overlap = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.3 * Math.min(a.height, b.height);

function linesOfText(slot) {
  const walker = document.createTreeWalker(slot, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const lines = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.data.trim()) continue;
    range.selectNodeContents(node);
    lines.push(...[...range.getClientRects()].map((box) => ({ node, box })));
  }
  return lines.sort((a, b) => a.box.top - b.box.top);
}

export function faults(slot) {
  const found = new Set();
  const page = slot.getBoundingClientRect();
  const lines = linesOfText(slot);
  lines.forEach(({ node, box }, index) => {
    const picture = node.parentElement.closest("svg")?.getBoundingClientRect() ?? page;
    if (!holds(page, box) || !holds(picture, box)) found.add(`cut off: "${node.data}"`);
    for (let next = index + 1; next < lines.length && lines[next].box.top < box.bottom; next++) {
      if (overlap(box, lines[next].box)) found.add(`"${node.data}" overlaps "${lines[next].node.data}"`);
    }
  });
  for (const element of slot.querySelectorAll("table, svg")) {
    if (element.getBoundingClientRect().right > page.right) found.add(`a ${element.tagName} is wider than the page`);
  }
  return [...found];
}
