"""A shop as the tables and files that its owner would have."""

import csv
import gzip
import io
import json
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet
from shops import THEMES, Event, Shop

Cell = str | int | float | None
Table = dict[str, list[Cell]]


def dated(pattern: str) -> Callable[[Event], Cell]:
    return lambda event: datetime.fromtimestamp(event.time, UTC).strftime(pattern)


# For each kind of time and of feedback, the column's name and its cell for an event.
COLUMNS: dict[str, tuple[str, Callable[[Event], Cell]]] = {
    "positions": ("time", lambda event: event.position),
    "seconds": ("timestamp", lambda event: event.time),
    "milliseconds": ("timestamp", lambda event: event.time * 1000),
    "iso": ("created_at", dated("%Y-%m-%dT%H:%M:%SZ")),
    "days": ("date", dated("%Y-%m-%d")),
    "day first": ("Date", dated("%d/%m/%Y %H:%M")),
    "stars": ("rating", lambda event: round(1 + 4 * event.liking)),
    "half stars": ("stars", lambda event: round(1 + 9 * event.liking) / 2),
    "tens": ("rating", lambda event: round(1 + 9 * event.liking)),
    "thumbs": ("liked", lambda event: int(event.liking > 0.6)),
    "plays": ("plays", lambda event: event.count),
    "returns": ("quantity", lambda event: event.count),
    "words": (
        "event_type",
        lambda event: {1: "purchase", 0.8: "cart", 0.5: "view"}.get(event.liking, "return"),
    ),
    "length of play": (
        "ms_played",
        lambda event: int(event.liking**2 * 200_000) * (event.liking > 0.6) + event.time % 9000,
    ),
}


def log_table(shop: Shop, seed: int) -> Table:
    random = Random(f"log {seed}")
    user, item = random.choice([("user", "item"), ("customer_id", "sku"), ("userId", "movieId")])
    columns: list[tuple[str, Callable[[Event], Cell]]] = [
        (user, lambda event: event.user),
        (item, lambda event: event.item),
    ]
    columns += [COLUMNS[kind] for kind in (shop.feedback, shop.times) if kind != "none"]
    unused: list[tuple[str, Callable[[Event], Cell]]] = [
        ("order_id", lambda event: f"{event.user[7:]}/{event.position}"),
        ("price", lambda event: sum(event.item.encode()) % 40 + 0.99),
        ("Wrapping", lambda event: ["paper", "box", "bag"][event.time % 3]),
    ]
    columns += [column for column in unused if random.random() < 0.12]
    if random.random() < 0.2:
        random.shuffle(columns)
    return {name: [cell(event) for event in shop.events] for name, cell in columns}


def catalogue_table(shop: Shop, seed: int) -> Table:
    random, items = Random(f"catalogue {seed}"), [item for item in shop.items if item.is_listed]
    optional: Table = {
        "title": [item.title for item in items],
        "author": [item.author for item in items],
        "tags": ["|".join(item.tags) for item in items],
        "series": [item.series for item in items],
        "volume": [item.volume for item in items],
        "sold": [item.sold for item in items],
        "boost": [item.boost for item in items],
        "url": [f"https://shop.example/{random.getrandbits(40):x}" for _ in items],
    }
    kept = {name: cells for name, cells in optional.items() if random.random() < 0.75}
    return {"id": [item.id for item in items], **kept}


def vectors_table(shop: Shop, seed: int) -> Table:
    """Embeddings in which the items of a theme lie together."""
    random, items = Random(f"vectors {seed}"), [item for item in shop.items if item.is_listed]
    table: Table = {"id": [item.id for item in items]}
    for axis in range(random.choice([2, 8, 70])):
        centres = {theme: random.gauss(0, 1) for theme in THEMES}
        table[f"v{axis}"] = [round(random.gauss(centres[item.theme], 0.3), 3) for item in items]
    return table


def rows(table: Table) -> list[tuple[Cell, ...]]:
    return list(zip(*table.values(), strict=True))


def delimited(table: Table, separator: str = ",", line_end: str = "\n") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows([table, *rows(table)])
    return text.getvalue().encode()


def objects(table: Table) -> list[str]:
    return [json.dumps(dict(zip(table, row, strict=True))) for row in rows(table)]


def zipped(files: dict[str, bytes | str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(table: Table) -> bytes:
    def cell(value: Cell) -> str:
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    def related(kind: str, target: str) -> str:
        link = f'<Relationship Id="r1" Type="{links}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{base}/package/2006/relationships">{link}</Relationships>'

    base = "http://schemas.openxmlformats.org"
    main, links = f"{base}/spreadsheetml/2006/main", f"{base}/officeDocument/2006/relationships"
    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in [tuple(table), *rows(table)])
    sheets = '<sheets><sheet name="Sheet1" sheetId="1" r:id="r1"/></sheets>'
    parts: dict[str, bytes | str] = {
        "[Content_Types].xml": f'<Types xmlns="{base}/package/2006/content-types"/>',
        "_rels/.rels": related("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{links}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": related("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": (
            f'<worksheet xmlns="{main}"><sheetData>{data}</sheetData></worksheet>'
        ),
    }
    return zipped(parts)


def database(table: Table) -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"create table export ({', '.join(table)})")
        connection.executemany(
            f"insert into export values ({','.join('?' * len(table))})", rows(table)
        )
        connection.commit()
        return connection.serialize()


def parquet(table: Table) -> bytes:
    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(table), data)
    return data.getvalue()


CONTAINERS: dict[str, Callable[[Table], bytes]] = {
    "csv": delimited,
    "tsv": lambda table: delimited(table, "\t"),
    "excel.csv": lambda table: "\ufeff".encode() + delimited(table, ";", "\r\n"),
    "csv.gz": lambda table: gzip.compress(delimited(table)),
    "jsonl": lambda table: "\n".join(objects(table)).encode(),
    "json": lambda table: f"[{', '.join(objects(table))}]".encode(),
    "zip": lambda table: zipped({"export.csv": delimited(table)}),
    "xlsx": workbook,
    "sqlite": database,
    "parquet": parquet,
}


def save(table: Table, path: Path) -> None:
    """Writes the container that the file's name ends in."""
    path.write_bytes(CONTAINERS[path.name.partition(".")[2]](table))
