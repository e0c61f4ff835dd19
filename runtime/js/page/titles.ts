// What to call each item of the open models, and finding items by those names.

import type { Candidate } from "./candidate.js";

/** Without case or accents. */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
}

export class Titles {
  private readonly byId = new Map<string, string | undefined>();
  private searchable?: { id: string; text: string }[];

  /** A catalogue's titles come before a file's own. */
  constructor(candidates: Candidate[], supplied?: Map<string, string>) {
    for (const { titles } of candidates) {
      for (const [id, title] of titles) {
        this.byId.set(id, supplied?.get(id) || this.byId.get(id) || title);
      }
    }
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  of(id: string): string {
    return this.byId.get(id) ?? id;
  }

  /** The ids of items that have every word: the exact id, then titles that start so, then others. */
  search(typed: string): string[] {
    this.searchable ??= Array.from(this.byId, ([id, title]) => ({
      id,
      text: fold(title ? `${title} ${id}` : id),
    }));
    const phrase = fold(typed);
    const words = phrase.split(/\s+/);
    const ranks: [string[], string[], string[]] = [[], [], []];
    for (const { id, text } of this.searchable) {
      if (!words.every((word) => text.includes(word))) continue;
      ranks[id === typed ? 0 : text.startsWith(phrase) ? 1 : 2].push(id);
    }
    return ranks[0].concat(ranks[1], ranks[2]);
  }
}
