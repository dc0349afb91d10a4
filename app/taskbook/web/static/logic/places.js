// Distances and areas, on JavaRosa's round Earth. A place is [latitude, longitude] in radians.

import { giveUp } from "./values.js";

const RADIUS = 6378100;

const pairs = (items) => items.slice(1).map((item, at) => [items[at], item]);
export const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** Return the places in some points, lines or shapes. */
export function read(texts) {
  const points = texts.flatMap((text) => text.split(";")).filter((point) => point.trim());
  return points.map((point) => {
    const [north, east] = point.trim().split(/\s+/, 2).map((degrees) => degrees * (Math.PI / 180));
    return Number.isFinite(north + east) ? [north, east] : giveUp();
  });
}

/** Return the length in metres of the line through the places. */
export function distance(places) {
  const legs = pairs(places).map(([[north, east], [nextNorth, nextEast]]) => {
    const across = Math.cos(north) * Math.cos(nextNorth) * Math.sin((nextEast - east) / 2) ** 2;
    const haversine = Math.sin((nextNorth - north) / 2) ** 2 + across;
    return 2 * RADIUS * Math.asin(Math.min(1, Math.sqrt(haversine)));
  });
  return total(legs);
}

/** Return the square metres that the places enclose, on a flat map around the first. */
export function area(places) {
  const flat = places.map(([north, east]) => [(east - places[0][1]) * Math.cos(north), north - places[0][0]]);
  const doubled = total(pairs(flat).map(([[x, y], [nextX, nextY]]) => y * nextX - x * nextY));
  return (Math.abs(doubled) / 2) * RADIUS ** 2;
}

/** Return true if a point lies inside a closed shape. */
export function encloses(shape, [y, x]) {
  const crosses = ([[y1, x1], [y2, x2]]) => y1 > y !== y2 > y && x < ((x1 - x2) * (y - y2)) / (y1 - y2) + x2;
  return pairs(shape).filter(crosses).length % 2 === 1;
}
