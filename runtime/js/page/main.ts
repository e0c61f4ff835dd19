// The page's state, and what each control does to it.

import type { Interaction, Query } from "../src/index.js";
import { type Candidate, type Step, open, openDemo, screenOf } from "./candidate.js";
import { type Catalogue, readCatalogue, titlesOf } from "./catalogue.js";
import { byId, counted, make, messageOf } from "./dom.js";
import { keepingFocus, onKey } from "./keyboard.js";
import { Titles } from "./titles.js";
import {
  type Context,
  describe,
  itemView,
  modelView,
  scaleOf,
  shelvesView,
  stepView,
} from "./views.js";

/** Why files were chosen. A dropped model replaces the demo, and otherwise is compared. */
type Purpose = "replace" | "compare" | "titles" | "drop";

const MOST_FOUND = 20;
const STARTERS = 4;

const search = byId<HTMLInputElement>("search");
const novelty = byId<HTMLInputElement>("novelty");
const onePerGroup = byId<HTMLInputElement>("one-per-group");
const chooser = byId<HTMLInputElement>("file");

const context: Context = { candidates: [], titles: new Titles([]), record };
let catalogue: Catalogue | undefined;
let steps: Step[] = [];
let page = 1;
const tagChoices = new Map<string, "wanted" | "barred">();

function record(interaction: Interaction): void {
  byId("status").textContent = `${context.titles.of(interaction.id)}: ${describe(interaction)}`;
  setSteps([...steps, interaction]);
}

function setSteps(next: Step[]): void {
  steps = next;
  draw();
}

function setCandidates(candidates: Candidate[]): void {
  const before = context.candidates.filter((own) => !candidates.includes(own));
  const titles = new Titles(candidates, catalogue && titlesOf(catalogue));
  Object.assign(context, { candidates, titles });
  for (const { model } of before) model.free();
  // A history for another catalogue means nothing here.
  const isKnown = steps.some((step) => step !== "next day" && titles.has(step.id));
  if (!isKnown || before[0]?.isDemo) steps = [];
  for (const tag of tagChoices.keys()) if (!tagNames().includes(tag)) tagChoices.delete(tag);
  drawCatalogue();
  draw();
}

function tagNames(): string[] {
  return [...new Set(context.candidates.flatMap(({ model }) => model.info.tags))];
}

function query(): Query {
  const chosen = (how: string): string[] => tagNames().filter((tag) => tagChoices.get(tag) === how);
  return {
    anyTags: chosen("wanted"),
    withoutTags: chosen("barred"),
    novelty: novelty.valueAsNumber,
    mostPerGroup: onePerGroup.checked ? 1 : 0,
  };
}

function drawFound(): void {
  const typed = search.value.trim();
  const taken = new Set(steps.map((step) => step !== "next day" && step.id));
  const starters = (): string[] => {
    const list = context.candidates[0]?.model.starters({
      n: STARTERS,
      filter: (id) => !taken.has(id),
    });
    return list?.map(({ id }) => id) ?? [];
  };
  const ids = typed ? context.titles.search(typed) : starters();
  const some = ids.length > MOST_FOUND ? `The first ${MOST_FOUND} of ` : "";
  byId("found-heading").textContent = typed
    ? some + counted(ids.length, "title")
    : "Had any of these?";
  byId("found").classList.toggle("starters", !typed);
  byId("found").replaceChildren(...ids.slice(0, MOST_FOUND).map((id) => itemView(context, id)));
}

function drawHistory(): void {
  const views = steps.flatMap((step, at) => {
    const remove = (): void => setSteps(steps.filter((_, other) => other !== at));
    return step === "next day" ? [] : [stepView(context, step, remove)];
  });
  byId("history").replaceChildren(...views.reverse());
  byId("no-history").hidden = views.length > 0;
  for (const id of ["undo", "clear"]) byId<HTMLButtonElement>(id).disabled = !steps.length;
}

function drawShaping(): void {
  const chips = tagNames().map((tag) => {
    const choice = tagChoices.get(tag);
    const onclick = (): void => {
      if (choice === "barred") tagChoices.delete(tag);
      else tagChoices.set(tag, choice ? "barred" : "wanted");
      draw();
    };
    return make(
      "button",
      { className: choice ?? "", ariaLabel: choice ? `${tag}: ${choice}` : tag, onclick },
      tag,
    );
  });
  byId("tags").replaceChildren(...chips);
  byId("tags-hint").hidden = !chips.length;
  byId("novelty-value").textContent = novelty.valueAsNumber.toFixed(1);
  byId("groups").hidden = !context.candidates.some(({ model }) => model.info.hasGroups);
  onePerGroup.checked &&= !byId("groups").hidden;
}

function drawCatalogue(): void {
  byId("catalogue").hidden = !catalogue;
  if (!catalogue) return;
  const table = catalogue;
  const count = [...titlesOf(table)].filter(
    ([id, title]) => title && context.titles.has(id),
  ).length;
  byId("catalogue-heading").textContent = `${counted(count, "title")} from ${table.name}`;
  for (const [id, key] of [
    ["id-column", "idColumn"],
    ["title-column", "titleColumn"],
  ] as const) {
    const select = byId<HTMLSelectElement>(id);
    select.replaceChildren(
      ...(table.rows[0] ?? []).map((cell, at) => new Option(`${at + 1}: ${cell}`)),
    );
    select.selectedIndex = table[key];
    select.onchange = () => {
      table[key] = select.selectedIndex;
      setCandidates(context.candidates);
    };
  }
}

function drawShelves(): void {
  const { candidates } = context;
  const screens = candidates.map((each) => screenOf(each, steps, query(), page));
  const models = candidates.flatMap((each, at) => {
    const close = (): void => setCandidates(candidates.filter((other) => other !== each));
    const screen = screens[at];
    return screen ? modelView(each, screen, candidates[at - 1], candidates[1] && close) : [];
  });
  document.body.classList.toggle("comparing", candidates.length > 1);
  byId("models").replaceChildren(...models);
  byId("shelves").replaceChildren(...shelvesView(context, screens));
  const day = 1 + steps.filter((step) => step === "next day").length;
  const hasShelves = screens.some(({ shelves }) => shelves.length);
  byId("when").textContent = `Day ${day}, page ${page}`;
  byId("next-page").textContent = hasShelves ? "Next page" : "First page";
  byId("next-page").onclick = () => draw(hasShelves ? page + 1 : 1);
}

function draw(atPage = 1): void {
  page = atPage;
  keepingFocus(() => {
    drawShaping();
    drawFound();
    drawHistory();
    drawShelves();
    byId("rating-keys").hidden = !scaleOf(context.candidates);
  });
}

async function openFile(file: File, purpose: Purpose): Promise<void> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isCatalogue(file, purpose)) {
    catalogue = readCatalogue(file.name, bytes, (id) => context.titles.has(id));
    return setCandidates(context.candidates);
  }
  const opened = await open(file.name, bytes);
  const [first] = context.candidates;
  const isAlone = !first || purpose === "replace" || (purpose === "drop" && first.isDemo);
  setCandidates(isAlone ? [opened] : [first, opened]);
}

function isCatalogue(file: File, purpose: Purpose): boolean {
  return purpose === "titles" || /\.(csv|tsv|txt|dat)$/i.test(file.name);
}

/** Models go first, since a catalogue's columns are told by their ids. */
async function openFiles(files: File[], purpose: Purpose): Promise<void> {
  files.sort((a, b) => Number(isCatalogue(a, purpose)) - Number(isCatalogue(b, purpose)));
  const problems = [];
  for (const file of files) {
    try {
      await openFile(file, purpose);
      byId("status").textContent = `Opened ${file.name}`;
      if (purpose === "replace") purpose = "compare";
    } catch (error) {
      problems.push(`Cannot open ${file.name}: ${messageOf(error)}.`);
    }
  }
  byId("problem").textContent = problems.join("\n");
}

for (const button of document.querySelectorAll<HTMLElement>("[data-open]")) {
  button.onclick = () => {
    chooser.onchange = () => {
      void openFiles([...(chooser.files ?? [])], button.dataset.open as Purpose);
      chooser.value = "";
    };
    chooser.click();
  };
}
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  void openFiles([...event.dataTransfer.files], "drop");
};
document.onkeydown = onKey;
search.oninput = drawFound;
novelty.oninput = onePerGroup.onchange = () => draw();
byId("undo").onclick = () => setSteps(steps.slice(0, -1));
byId("clear").onclick = () => setSteps([]);
byId("next-day").onclick = () => setSteps([...steps, "next day"]);
byId<HTMLDetailsElement>("shaping").open = matchMedia("(min-width: 56rem)").matches;

openDemo().then(
  (demo) => setCandidates([demo]),
  (error: unknown) =>
    (byId("problem").textContent = `This page cannot start: ${messageOf(error)}.`),
);
