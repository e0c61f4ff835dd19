//! Starts with a model that is linked in, takes updates into two slots of flash, and recommends.
//!
//! ```sh
//! pocketrec export ../shelf.pocketrec --as rust --name factory -o factory.rs
//! cargo run --release
//! ```
//!
//! Files in the working folder stand in for the hardware: `flash` is the chip, `update` is a model
//! that arrives over the air, and `roll-back` is a command to return to the last one.

#![no_std]
#![no_main]

mod flash;
mod factory {
    include!(env!("FACTORY_MODEL"));
}

use embedded_storage::nor_flash::NorFlashErrorKind;
use pocketrec_runtime::{
    Entry, Error, History, Model, Query, SlotError, Slots, Source, Stamp, Top, history_bytes,
};
use semihosting::io::{Read, Seek, SeekFrom};
use semihosting::{eprintln, fs::File, println, process};

use flash::Flash;

/// An update that needs more than this is refused.
const SCRATCH_BYTES: usize = 2048;
const _: () = assert!(factory::FACTORY_SCRATCH_BYTES <= SCRATCH_BYTES);
const ENTRIES: usize = 50;
const ID_BYTES: usize = 16;

type Failure = SlotError<NorFlashErrorKind>;

#[cortex_m_rt::entry]
fn main() -> ! {
    process::exit(run().inspect_err(|error| eprintln!("{error}")).is_err().into())
}

fn run() -> Result<(), Failure> {
    let mut scratch = [0; SCRATCH_BYTES];
    let mut slots = Slots::new(Flash::open(), 0, flash::BYTES as u32 / 2)?;

    if let Err(error) = maintain(&mut slots, &mut scratch) {
        eprintln!("keeping the present model: {error}");
    }
    match slots.open() {
        Err(SlotError::Empty) => {
            let model = Model::reopen(factory::FACTORY, Stamp(factory::FACTORY_STAMP))?;
            Ok(recommend(model, &mut scratch)?)
        }
        model => Ok(recommend(model?, &mut scratch)?),
    }
}

fn maintain(slots: &mut Slots<Flash>, scratch: &mut [u8]) -> Result<(), Failure> {
    let feed_watchdog = || {};
    if let Ok(mut radio) = File::open(c"update") {
        let mut packet = [0; 200];
        // The sender names its file by the stamp, and is told where to go on from.
        let mut head = [[0; 4]; 4];
        radio.read_exact(head.as_flattened_mut()).map_err(|_| SlotError::NoUpdate)?;
        let offset = slots.resume(Stamp(u32::from_le_bytes(head[3])))?;
        radio.seek(SeekFrom::Start(offset.into())).map_err(|_| SlotError::NoUpdate)?;
        while let Ok(len @ 1..) = radio.read(&mut packet) {
            slots.write(&packet[..len])?;
        }
        // A product verifies the signature of the whole file here.
        slots.commit(scratch, feed_watchdog)?;
    } else if File::open(c"roll-back").is_ok() {
        match slots.roll_back(scratch, feed_watchdog) {
            Err(SlotError::Empty) => slots.roll_back_to_linked()?,
            outcome => outcome.map(drop)?,
        }
    }
    Ok(())
}

fn recommend(mut model: Model<impl Source>, scratch: &mut [u8]) -> Result<(), Error> {
    let mut history = History::new([0; history_bytes(ENTRIES, ID_BYTES)], ENTRIES);
    history.add("mystery-02")?;
    history.add("cooking-03")?;

    let mut entries = [Entry::EMPTY; ENTRIES];
    let mut resolved = model.resolve(history.iter(), &mut entries)?;
    let top: Top<10, ID_BYTES> = model.top(&mut resolved, &Query::default(), scratch)?;
    for (id, score) in &top.items {
        println!("{id} {score}");
    }
    Ok(())
}
