// Drawing an item, a model's costs, and the shelves.

import type { Info, Interaction, Offer, Shelf, ShelfKind } from "../src/index.js";
import { type Candidate, type Screen, USUAL_HISTORY } from "./candidate.js";
import { counted, make } from "./dom.js";
import type { Titles } from "./titles.js";

/** What the views need of the page. */
export interface Context {
  candidates: Candidate[];
  titles: Titles;
  record(interaction: Interaction): void;
}

const HEADINGS: Record<ShelfKind, string> = {
  series: "Continue the series",
  "for-you": "For you",
  because: "Because you had",
  again: "Have it again",
  new: "New in the catalogue",
  basket: "Goes with your basket",
};

/** A list of ten takes a row and a score for each item. */
const LIST_BYTES = 10 * 8;

export function scaleOf(candidates: Candidate[]): Info["ratings"] {
  return candidates.find(({ model }) => model.info.ratings)?.model.info.ratings;
}

/** The rating that so many of five stars stand for. */
function ratingOf(stars: number, { min, max }: NonNullable<Info["ratings"]>): number {
  const isFifths = min > 0 && min <= max / 5;
  const rating = isFifths ? (max * stars) / 5 : min + ((max - min) * (stars - 1)) / 4;
  return Math.min(max, Math.max(min, Number(rating.toPrecision(3))));
}

/** Items that share their first tag share a colour. The golden angle keeps the colours apart. */
function hueOf(tagIndex: number): number {
  return (165 + 137.5 * (tagIndex + 1)) % 360;
}

/** An item that can be had, rated or rejected. `data-key` names each button's shortcut. */
export function itemView(context: Context, id: string, note?: string): HTMLLIElement {
  const title = context.titles.of(id);
  const holder = context.candidates.find(({ titles }) => titles.has(id));
  const tags = holder?.model.item(id)?.tags ?? [];
  const action = (key: string, className: string, label: string, what: object, text: string) => {
    const onclick = (): void => context.record({ id, ...what });
    const button = make(
      "button",
      { className, title: label, ariaLabel: `${label}: ${title}`, onclick },
      text,
    );
    button.dataset.key = key;
    return button;
  };
  const scale = scaleOf(context.candidates);
  const stars = (scale ? [1, 2, 3, 4, 5] : []).map((count) => {
    const rating = scale && ratingOf(count, scale);
    return action(String(count), "star", `Rate ${rating}`, { rating }, "★");
  });
  const item = make(
    "li",
    { className: "item" },
    make(
      "button",
      { className: "have", title: `${title} (${id})`, onclick: () => context.record({ id }) },
      make("span", { className: "title", dir: "auto" }, title),
      make("span", { className: "about", dir: "auto" }, tags.join(" · ")),
      note !== undefined && make("span", { className: "reason" }, note),
    ),
    stars.length > 0 && make("span", { className: "stars" }, ...stars),
    action("x", "reject", "Not interested", { notInterested: true }, "×"),
  );
  item.dataset.id = id;
  item.style.setProperty(
    "--hue",
    String(hueOf(holder?.model.info.tags.indexOf(tags[0] ?? "") ?? -1)),
  );
  return item;
}

function sizeOf(bytes: number): string {
  const [unit, size] =
    bytes < 1024 ? ["B", 1] : bytes < 1024 ** 2 ? ["KB", 1024] : ["MB", 1024 ** 2];
  return `${(bytes / size).toFixed(size > 1 && bytes / size < 100 ? 1 : 0)} ${unit}`;
}

function costsOf({ model: { info }, ownerBytes }: Candidate): [string, number][] {
  return [
    ["Flash", info.fileBytes],
    ["RAM for a list", info.scratchBytes + info.stackBytes + LIST_BYTES],
    [`Owner, ${USUAL_HISTORY} items`, ownerBytes],
  ];
}

/** What a model is and what it costs a device, and how that differs from `other`. */
export function modelView(
  candidate: Candidate,
  screen: Screen,
  other?: Candidate,
  close?: () => void,
): HTMLElement {
  const { name, label, items, features } = candidate.model.info;
  const costs = costsOf(candidate).map(([what, bytes], at) => {
    const more = bytes - ((other && costsOf(other)[at]?.[1]) ?? bytes);
    const change =
      more !== 0 && make("small", {}, `${more > 0 ? "+" : "−"}${sizeOf(Math.abs(more))}`);
    const amount = make("dd", { title: counted(bytes, "byte") }, sizeOf(bytes), " ", change);
    return make("div", {}, make("dt", {}, what), amount);
  });
  const needs = features.length > 0 && `needs ${features.join(", ")}`;
  const facts = [name, label && `“${label}”`, counted(items, "item"), needs].filter(Boolean);
  const lacks = screen.unknown > 0 && `It lacks ${counted(screen.unknown, "item")} of the history.`;
  const warning = screen.problem ? `It cannot answer: ${screen.problem}.` : lacks;
  return make(
    "section",
    { className: "model" },
    make(
      "div",
      { className: "name" },
      make("h2", {}, candidate.name),
      make("p", {}, facts.join(" · ")),
    ),
    make("dl", {}, ...costs),
    close &&
      make(
        "button",
        { className: "reject", ariaLabel: `Close ${candidate.name}`, onclick: close },
        "×",
      ),
    warning && make("p", { className: "warning" }, warning),
  );
}

function reasonOf({ titles }: Context, shelf: Shelf, offer: Offer): string {
  if (shelf.popular) return "Popular";
  if (shelf.kind === "series") return "Next in its series";
  if (shelf.kind === "again") return "You had it before";
  if (shelf.because) return `Like ${titles.of(shelf.because.id)}`;
  if (offer.because) return `Because of ${titles.of(offer.because.id)}`;
  return shelf.kind === "new" ? "New" : "No single reason";
}

/** `elsewhere` has the ids on the other model's page, if there is one. */
function shelfView(
  context: Context,
  shelf: Shelf | undefined,
  elsewhere?: Set<string>,
): HTMLElement {
  if (!shelf) return make("p", { className: "absent" }, "No such shelf");
  const source = shelf.because ? ` ${context.titles.of(shelf.because.id)}` : "";
  const items = shelf.items.map((offer) => {
    const item = itemView(context, offer.id, reasonOf(context, shelf, offer));
    if (elsewhere && !elsewhere.has(offer.id)) {
      item.querySelector(".about")?.prepend(make("mark", {}, "only here"), " ");
    }
    return item;
  });
  const heading = make("h3", {}, shelf.popular ? "Popular" : HEADINGS[shelf.kind] + source);
  const view = make("section", { className: "shelf" }, heading, make("ul", {}, ...items));
  view.dataset.kind = shelf.kind;
  return view;
}

/** A row for each kind of shelf that any model has, with a column for each model. */
export function shelvesView(context: Context, screens: Screen[]): HTMLElement[] {
  const pages = screens.map(
    ({ shelves }) => new Set(shelves.flatMap(({ items }) => items.map(({ id }) => id))),
  );
  const rows = Object.keys(HEADINGS).flatMap((kind) => {
    const row = screens.map(({ shelves }) => shelves.find((shelf) => shelf.kind === kind));
    return row.some(Boolean)
      ? row.map((shelf, at) => shelfView(context, shelf, pages[1 - at]))
      : [];
  });
  const [first, second] = pages;
  if (!rows.length)
    return [make("p", { className: "absent whole" }, "There is nothing more to suggest.")];
  if (!first || !second) return rows;
  const shared = [...second].filter((id) => first.has(id)).length;
  const summary = `The second model shares ${shared} of its ${counted(second.size, "suggestion")} with the first.`;
  return [make("p", { className: "hint whole" }, summary), ...rows];
}

export function describe({ rating, notInterested }: Interaction): string {
  return notInterested ? "not interested" : rating === undefined ? "had" : `rated ${rating}`;
}

export function stepView(
  { titles }: Context,
  step: Interaction,
  remove: () => void,
): HTMLLIElement {
  const title = titles.of(step.id);
  return make(
    "li",
    { className: step.notInterested ? "rejected" : "" },
    make("span", { className: "title", dir: "auto" }, title),
    make("small", {}, describe(step)),
    make("button", { className: "reject", ariaLabel: `Forget ${title}`, onclick: remove }, "×"),
  );
}
