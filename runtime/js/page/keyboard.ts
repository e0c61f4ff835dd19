// Working the page by keyboard, or by a television's remote control.

import { byId } from "./dom.js";

const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The item, or the search box, that lies most nearly in a direction. */
function neighbour(from: Element, [x, y]: [number, number]): HTMLElement | undefined {
  const start = from.getBoundingClientRect();
  let [best, least]: [HTMLElement?, number?] = [];
  for (const other of document.querySelectorAll<HTMLElement>(".have, #search")) {
    const box = other.getBoundingClientRect();
    const [right, down] = [box.left - start.left, box.top - start.top];
    const [along, across] = [right * x + down * y, Math.abs(right * y + down * x)];
    const distance = along + 4 * across;
    if (along > 8 && distance < (least ?? Infinity)) [best, least] = [other, distance];
  }
  return best;
}

/** What a key does, if anything. */
function actionOf(key: string, target: HTMLElement): (() => void) | undefined {
  const [search, item, direction] = [byId("search"), target.closest(".item"), DIRECTIONS[key]];
  if (target === search) {
    const first = document.querySelector<HTMLElement>("#found .have");
    if (key === "ArrowDown") return () => first?.focus();
    const hasText = byId<HTMLInputElement>("search").value.trim() !== "";
    return key === "Enter" && hasText ? () => first?.click() : undefined;
  }
  if (key === "/") return () => search.focus();
  if (!item) return undefined;
  if (direction) return () => neighbour(item, direction)?.focus();
  const buttons = [...item.querySelectorAll("button")];
  const button = buttons.find(({ dataset }) => dataset.key === key.toLowerCase());
  return button && (() => button.click());
}

export function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionOf(event.key, event.target as HTMLElement);
  if (!action) return;
  event.preventDefault();
  action();
}

/** Redraws, and leaves the focus at the same place in the same part of the page. */
export function keepingFocus(redraw: () => void): void {
  const focused = document.activeElement;
  const part = focused?.closest("#found, #history, #tags, #models, #shelves");
  const buttons = (within?: Element | null) => [...(within?.querySelectorAll("button") ?? [])];
  const place = buttons(part).findIndex((button) => button === focused);
  redraw();
  if (!focused || (focused.isConnected && !focused.matches(":disabled"))) return;
  const now = buttons(part);
  const next = now[place] ?? now.at(-1) ?? document.querySelector<HTMLElement>(".have");
  next?.focus({ preventScroll: true });
}
