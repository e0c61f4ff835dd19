// A table that supplies titles to a model that has none.

import Papa from "papaparse";

export interface Catalogue {
  name: string;
  rows: string[][];
  idColumn: number;
  titleColumn: number;
}

/** Takes the column that holds most of the model's ids for the ids, and guesses at the titles. */
export function readCatalogue(
  name: string,
  bytes: Uint8Array,
  isId: (id: string) => boolean,
): Catalogue {
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not text in UTF-8; save it as CSV in that encoding");
  }
  const delimitersToGuess = [",", "\t", ";", "|", "::"];
  const { data: rows, errors } = Papa.parse<string[]>(text, {
    delimitersToGuess,
    skipEmptyLines: true,
  });
  const fault = errors.find((error) => error.code === "MissingQuotes");
  if (fault) throw new Error(`row ${(fault.row ?? 0) + 1} has a quote that is never closed`);
  const [first = []] = rows;
  if (first.length < 2) throw new Error("it needs a column of ids and a column of titles");

  const matches = first.map(
    (_, at) => new Set(rows.map((row) => row[at]?.trim() ?? "").filter(isId)).size,
  );
  const idColumn = matches.indexOf(Math.max(...matches));
  if (!matches[idColumn]) throw new Error("none of its columns holds the model’s ids");
  const named = [/title/i, /name/i, /description/i, /./]
    .map((word) => first.findIndex((cell, at) => at !== idColumn && word.test(cell)))
    .find((at) => at >= 0);
  return { name, rows, idColumn, titleColumn: named ?? (idColumn ? 0 : 1) };
}

export function titlesOf({ rows, idColumn, titleColumn }: Catalogue): Map<string, string> {
  return new Map(rows.map((row) => [row[idColumn]?.trim() ?? "", row[titleColumn]?.trim() ?? ""]));
}
