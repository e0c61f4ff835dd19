//! The owner's state, its home screen and its store.

#[path = "../slots/chip.rs"]
mod chip;
mod fatigue;
mod shelves;
mod state;
mod store;

use pocketrec_formats::Section;
use pocketrec_formats::ids::row_number_bytes;
use pocketrec_formats::write::{self, Sections};
use pocketrec_runtime::{Home, Interaction, Model, Owner, OwnerSize, ShelfKind};

type File = Model<&'static [u8]>;

const SIZE: OwnerSize = OwnerSize::new(50, 8);
/// Item `i{n}` is volume n % 4 of series n / 4.
const VOLUMES: u32 = 4;
/// The last so many items are new.
const NEW: u32 = 20;

/// A stored model whose items are `i0`, `i1` and so on, with series and new items added.
fn library(name: &str) -> File {
    let file = std::fs::read(stored(&format!("v2/{name}.pocketrec"))).unwrap();
    let mut model = Model::open(&file).unwrap();
    let (items, mut sections) = (model.items(), Sections::of(model.layout(), &file));
    let numbers: Vec<u32> = (0..items).map(|row| number(model.id(row).unwrap())).collect();
    let mut row_of = |number| model.find(&format!("i{number}")).unwrap().unwrap();
    sections[Section::Groups] =
        numbers.iter().flat_map(|own| ((own / VOLUMES + 1) as u16).to_le_bytes()).collect();
    let next = |&own: &u32| if (own + 1) % VOLUMES > 0 && own + 1 < items { own + 1 } else { own };
    let size = row_number_bytes(items) as usize;
    sections[Section::NextInSeries] = (numbers.iter().map(next))
        .flat_map(|next| row_of(next).to_le_bytes().into_iter().take(size))
        .collect();
    sections[Section::NewItems] =
        (items - NEW..items).rev().flat_map(|own| row_of(own).to_le_bytes()).collect();
    Model::open(&*write::model(*model.layout().descriptor(), &sections).unwrap().leak()).unwrap()
}

/// Between them: each encoder and scorer, with and without an index, links and repeats.
fn libraries() -> [File; 4] {
    ["sequence", "deep", "towers", "two-levels"].map(library)
}

fn stored(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(name)
}

fn number(id: &str) -> u32 {
    id[1..].parse().unwrap()
}

fn owner_of(size: OwnerSize) -> Owner<'static> {
    Owner::new(vec![0xAA; size.bytes()].leak(), size).unwrap()
}

/// The owner has each item and likes it.
fn have(owner: &mut Owner<'_>, model: &mut File, numbers: impl IntoIterator<Item = u32>) {
    for number in numbers {
        let id = format!("i{number}");
        let rating = model.rating_scale().map(|scale| scale.max);
        owner.record(model, Interaction { rating, ..Interaction::had(&id) }).unwrap();
    }
}

fn saved(owner: &Owner<'_>) -> Vec<u8> {
    owner.save(&mut [0; 1 << 14]).unwrap().to_vec()
}

/// A page, with items as their numbers.
#[derive(Clone, Debug, Default, PartialEq)]
struct Screen {
    shelves: Vec<(ShelfKind, Vec<u32>)>,
    because: Option<u32>,
}

impl Screen {
    fn ask(owner: &mut Owner<'_>, model: &mut File, home: &Home<'_>, is_first: bool) -> Self {
        let (scratch, rows) = (&mut vec![0; model.scratch_bytes()], &mut [0; 256]);
        let page = match is_first {
            true => owner.home(model, home, scratch, rows),
            false => owner.next_page(model, home, scratch, rows),
        };
        let (mut screen, mut named) =
            (Self::default(), |&row: &u32| number(model.id(row).unwrap()));
        for shelf in page.unwrap().shelves() {
            screen.shelves.push((shelf.kind, shelf.rows.iter().map(&mut named).collect()));
            screen.because = screen.because.or(shelf.because.as_ref().map(&mut named));
        }
        screen
    }

    fn first(owner: &mut Owner<'_>, model: &mut File, home: &Home<'_>) -> Self {
        Self::ask(owner, model, home, true)
    }

    fn shelf(&self, kind: ShelfKind) -> &[u32] {
        self.shelves.iter().find(|shelf| shelf.0 == kind).map_or(&[], |shelf| &shelf.1)
    }

    fn items(&self) -> Vec<u32> {
        self.shelves.iter().flat_map(|shelf| shelf.1.clone()).collect()
    }
}

fn only(shelves: &[ShelfKind]) -> Home<'_> {
    Home { shelves, ..Home::default() }
}
