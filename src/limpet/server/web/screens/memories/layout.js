/** Places a graph's nodes: links pull, all else pushes apart. The same graph always gives the same picture. */

const ROUNDS = 300;
const SPACING = 105;
const GRAVITY = 0.45;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** Labels are wider than tall, so the picture is too. */
const WIDENING = 1.45;

/**
 * @param {number} count Nodes. The first starts in the middle.
 * @param {[number, number][]} links
 * @returns {{ x: number, y: number }[]}
 */
export function layOut(count, links) {
  const points = Array.from({ length: count }, (_, index) => {
    const radius = SPACING * Math.sqrt(index);
    return {
      x: radius * Math.cos(index * GOLDEN_ANGLE),
      y: radius * Math.sin(index * GOLDEN_ANGLE),
      dx: 0,
      dy: 0,
    };
  });

  /** @param {number} first @param {number} second @param {(distance: number) => number} strength */
  function push(first, second, strength) {
    const [a, b] = [points[first], points[second]];
    const [x, y] = [a.x - b.x, a.y - b.y];
    const scale = strength(Math.sqrt(x * x + y * y) || 1);
    a.dx += x * scale;
    a.dy += y * scale;
    b.dx -= x * scale;
    b.dy -= y * scale;
  }

  /** @param {number} distance */
  const apart = (distance) => (distance < 3 * SPACING ? (SPACING / distance) ** 2 : 0);
  /** @param {number} distance */
  const together = (distance) => (-2 * distance) / SPACING;

  for (let round = 0; round < ROUNDS; round++) {
    for (let a = 0; a < count; a++) for (let b = 0; b < a; b++) push(a, b, apart);
    for (const [a, b] of links) push(a, b, together);
    // At half the spacing, two lone nodes would step onto one spot and never part.
    const reach = (SPACING / 3) * (1 - round / ROUNDS);
    for (const point of points) {
      const [dx, dy] = [point.dx - point.x * GRAVITY, point.dy - point.y * GRAVITY];
      const step = Math.min(1, reach / (Math.hypot(dx, dy) || 1));
      Object.assign(point, { x: point.x + dx * step, y: point.y + dy * step, dx: 0, dy: 0 });
    }
  }
  return points.map(({ x, y }) => ({ x: x * WIDENING, y }));
}
