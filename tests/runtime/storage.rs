//! Models in storage that is not mapped: the same answers, or an error.

use std::cell::Cell;

use embedded_storage::nor_flash::{ErrorType, NorFlashErrorKind, ReadNorFlash, check_read};
use pocketrec::Owner;
use pocketrec::numeric::Random;
use pocketrec_harness::generated::{Recipe, Steps};
use pocketrec_runtime::{Entry, Error, External, Model, Nor, Query, Scored, Source, Tags};
use rand::SeedableRng;

/// Refuses misaligned reads, and fails once, with rubbish in the buffer, when `reads_left` runs out.
struct Chip<'a, const ALIGN: usize> {
    bytes: Vec<u8>,
    reads_left: &'a Cell<u32>,
}

impl<'a, const ALIGN: usize> Chip<'a, ALIGN> {
    fn holding(file: &[u8], base: usize, reads_left: &'a Cell<u32>) -> Nor<Self> {
        let mut bytes = [&vec![0xFF; base], file].concat();
        bytes.resize(bytes.len().next_multiple_of(ALIGN), 0xFF);
        Nor(Self { bytes, reads_left })
    }
}

impl<const ALIGN: usize> ErrorType for Chip<'_, ALIGN> {
    type Error = NorFlashErrorKind;
}

impl<const ALIGN: usize> ReadNorFlash for Chip<'_, ALIGN> {
    const READ_SIZE: usize = ALIGN;

    fn capacity(&self) -> usize {
        self.bytes.len()
    }

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        check_read(self, offset, bytes.len())?;
        if self.reads_left.replace(self.reads_left.get().wrapping_sub(1)) == 0 {
            bytes.fill(0x55);
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }
}

/// A list, then the items like its first.
fn ask(model: &mut Model<impl Source>, owner: &Owner) -> Result<Vec<Scored>, Error> {
    let (mut scratch, mut entries) = (vec![0; model.scratch_bytes()], [Entry::EMPTY; 40]);
    let mut history =
        model.resolve_row_interactions(owner.history.iter().copied(), &mut entries)?;
    model.identify(&mut history, "u03")?;
    let query = Query {
        tags: Tags { none: 4, ..Tags::default() },
        made_for: Some(model.stamp()),
        ..Query::default()
    };
    let mut list = [Scored::EMPTY; 10];
    let mut scan = model.start(&mut history, &query, &mut scratch, &mut list)?;
    // A caller that ignores an error must meet it again, and never a list.
    while scan.run(2) == Ok(false) {}
    let mut items = scan.finish()?.items.to_vec();
    items.extend(model.similar(items[0].row, &query, &mut scratch, &mut list)?.items);
    Ok(items)
}

#[test]
fn any_read_alignment_and_address_gives_the_mapped_answers() {
    let (mut random, reads) = (Random::seed_from_u64(1), Cell::new(u32::MAX));
    // Rows of 300 weights are longer than any one read.
    let wide = Recipe { width: 300, items: 40, keep_users: true, ..Recipe::new(Steps::Deep) };
    for recipe in Recipe::all().chain([wide]) {
        let generated = recipe.generate();
        let (file, owner) = (generated.file.bytes(), generated.owner(20, &mut random));
        let expected = ask(&mut generated.file.model(), &owner).unwrap();
        let answers = [
            ask(
                &mut Model::open(External::new(Chip::<1>::holding(file, 3, &reads), 3)).unwrap(),
                &owner,
            ),
            ask(
                &mut Model::open(External::new(Chip::<4>::holding(file, 0, &reads), 0)).unwrap(),
                &owner,
            ),
            ask(
                &mut Model::open(External::new(Chip::<256>::holding(file, 77, &reads), 77))
                    .unwrap(),
                &owner,
            ),
        ];
        assert!(answers.iter().all(|answer| answer.as_ref() == Ok(&expected)), "{recipe:?}");
    }
}

#[test]
fn a_failure_of_any_one_read_is_an_error_and_the_next_query_is_right() {
    for steps in [Steps::Linked, Steps::ALL[3], Steps::ALL[5]] {
        let generated = Recipe { items: 40, width: 20, ..Recipe::new(steps) }.generate();
        let (file, owner) =
            (generated.file.bytes(), generated.owner(5, &mut Random::seed_from_u64(2)));
        let (expected, reads) = (ask(&mut generated.file.model(), &owner), Cell::new(0));
        let mut failures = 0;
        loop {
            reads.set(failures);
            let mut storage = External::new(Chip::<4>::holding(file, 0, &reads), 0);
            let mut outcome =
                Model::open(&mut storage).map(|mut model| (ask(&mut model, &owner), model));
            match &mut outcome {
                Ok((Ok(_), _)) if reads.get() < failures => break,
                Ok((Err(Error::Storage { .. }), model)) => assert_eq!(ask(model, &owner), expected),
                Err(Error::Storage { .. }) => {}
                _ => panic!("{steps:?}: the failure of read {failures} went unnoticed"),
            }
            assert_eq!(storage.take_error(), Some(NorFlashErrorKind::Other));
            failures += 1;
        }
        assert!(failures > 100);
    }
}
