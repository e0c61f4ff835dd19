//! Calls the runtime's whole public API on values that the compiler cannot see. Linked, not run.
//!
//! The panic handler calls a function that does not exist, so the link succeeds only if the
//! optimiser has shown that nothing can reach it. The feature `reachable-panic` is the control.

#![no_std]
#![no_main]

use core::fmt::{self, Write};
use core::hint::black_box;

use embedded_storage::ReadStorage;
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use pocketrec_firmware::program;
use pocketrec_runtime::{
    Boost, Boosts, Bytewise, Check, Device, Error, Event, External, History, Interaction, Model,
    Nor, SelfTest, SlotError, Slots, Source, history_bytes, record_bytes, scratch_bytes,
    seen_bytes, sum_words,
};

program!(main, on_panic: fail_to_link);

#[allow(unsafe_code)]
fn fail_to_link(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: no image that calls this can be linked.
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}

/// Any value of its type, as far as the compiler knows.
fn any<T>() -> T {
    loop {
        if let Some(value) = black_box(None) {
            return value;
        }
    }
}

/// Keeps each call from being optimised away.
macro_rules! keep {
    ($($call:expr),* $(,)?) => { $(black_box(&$call);)* };
}

fn main() {
    storage::<Nor<Opaque<4>>>();
    storage::<Bytewise<Opaque<1>>>();
    keep!(model::<&[u8]>(), history(), boosts(), slots::<1>(), slots::<32>());
    keep!(scratch_bytes(any(), any()), history_bytes(any(), any()), record_bytes(any(), any()));
    keep!(write!(any::<Opaque<1>>(), "{}", any::<Error>()));
    #[cfg(feature = "owner")]
    keep!(owner::alone(), owner::store::<1>(), owner::store::<32>());
    if cfg!(feature = "reachable-panic") {
        keep!(any::<&[u8]>()[any::<usize>()]);
    }
}

fn storage<D: Device>() {
    let mut external = External::<D>::new(any(), any());
    keep!(External::<D, 264>::with_buffer(any(), any()), model::<External<D>>());
    keep!(external.size(), external.read(any(), any()), external.take_error());
    keep!(external.prefetch(any(), any()));
    keep!(external.device(), external.into_device());
}

fn model<S: Source>() {
    keep!(Model::<S>::open(any()), Model::<S>::reopen(any(), any()), Check::<S>::start(any()));
    keep!(any::<Check<S>>().step(), any::<Check<S>>().finish());

    let model = any::<&mut Model<S>>;
    keep!(model().stamp(), model().file_bytes(), model().items(), model().users());
    keep!(model().format_version());
    keep!(model().scratch_bytes(), model().features(), model().layout(), model().source());
    keep!(model().rating_scale(), model().predicts_ratings(), any::<Model<S>>().into_source());
    keep!(model().name(), model().label(), model().find(any()), model().id(any()));
    keep!(model().title(any()), model().popularity(any()), model().mean_rating(any()));
    keep!(
        model().tags(any()),
        model().tag_count(),
        model().tag_name(any()),
        model().find_tag(any())
    );

    keep!(model().resolve(any::<&[Event]>().iter().copied(), any()));
    keep!(model().resolve(any::<History<&mut [u8]>>().iter(), any()));
    keep!(model().resolve_rows(any::<&[(u32, Option<f32>)]>().iter().copied(), any()));
    keep!(model().resolve(any::<&[Interaction<&str>]>().iter().copied(), any()));
    keep!(model().resolve_row_interactions(any::<&[Interaction<u32>]>().iter().copied(), any()));
    let history = any::<&mut History<&mut [u8]>>;
    keep!(model().refresh(any(), history()), model().record(any(), history(), any()));
    keep!(model().remove(any(), history(), any()), model().sum_words(), sum_words(any(), any()));
    keep!(model().identify(any(), any()));
    let resolved = any::<pocketrec_runtime::Resolved>();
    keep!(pocketrec_runtime::Resolved::new(any(), any()), resolved.known(), resolved.unknown());

    keep!(model().recommend(any(), any(), any(), any()), model().start(any(), any(), any(), any()));
    keep!(model().has_groups(), model().starters(any(), any(), any()));
    keep!(model().similar(any(), any(), any(), any()));
    keep!(model().start_similar(any(), any(), any(), any()));
    keep!(model().top::<10, 16>(any(), any(), any()), model().because(any(), any(), any()));
    keep!(model().reasons::<10>(any(), any(), any()));
    keep!(model().predict(any(), any(), any(), any()), model().prediction(any()));
    let scan = any::<pocketrec_runtime::Scan<S>>;
    keep!(scan().run(any()), scan().finish());
    #[cfg(feature = "owner")]
    owner::with_model::<S>();
    keep!(model().self_test(any()), SelfTest::start(model(), any()), any::<SelfTest<S>>().step());
}

fn boosts() {
    let boosts = any::<Boosts<&mut [Boost]>>;
    keep!(Boosts::new(any::<&mut [Boost]>()), Boosts::resume(any::<&mut [Boost]>(), any()));
    keep!(
        boosts().as_slice(),
        boosts().set(any(), any()),
        boosts().ignored(any()),
        boosts().forgive()
    );
}

fn history() {
    let history = any::<History<&mut [u8]>>;
    keep!(History::new(any::<&mut [u8]>(), any()), history().len(), history().is_empty());
    keep!(history().add(any()), history().rate(any(), any()), history().remove(any()));
    keep!(history().record(any()), history().not_interested(any()), history().capacity());
    keep!(History::with_seen(any::<&mut [u8]>(), any(), any()), seen_bytes(any()));
    keep!(history().seen().contains(any()), history().seen().error_rate());
    keep!(history().erase(), history().save(any()), history().restore(any()));
}

fn slots<const WORD: usize>() {
    let slots = any::<&mut Slots<Opaque<WORD>>>;
    keep!(Slots::new(Opaque::<WORD>, any(), any()), slots().flash(), slots().room());
    keep!(slots().resume(any()), slots().incoming_address(), slots().roll_back_to_linked());
    keep!(pocketrec_runtime::slot_bytes(any(), any()));
    keep!(slots().active(), slots().open(), slots().begin(), slots().write(any()));
    keep!(slots().commit(any(), any::<fn()>()), slots().roll_back(any(), any::<fn()>()));
    keep!(write!(Opaque::<1>, "{}", any::<SlotError<NorFlashErrorKind>>()));
}

#[cfg(feature = "owner")]
mod owner {
    use pocketrec_runtime::{Home, Owner, OwnerSize, Page, ShelfKind, Store, StoreError};

    use super::*;

    pub fn alone() {
        let (owner, size) = (any::<&mut Owner>, any::<OwnerSize>);
        keep!(OwnerSize::new(any(), any()), size().bytes(), size().saved_bytes());
        keep!(Owner::new(any(), any()), owner().history(), owner().counts(any()));
        keep!(owner().remove(any()), owner().clear_history(), owner().erase());
        keep!(owner().save(any()), owner().restore(any()));
        keep!(Home::default(), any::<ShelfKind>().name(), any::<Page>().shelves().last());
    }

    pub fn with_model<S: Source>() {
        let (owner, model) = (any::<&mut Owner>, any::<&mut Model<S>>);
        keep!(owner().record(model(), any()), owner().resolved(model()));
        keep!(owner().home(model(), any(), any(), any()));
        keep!(owner().next_page(model(), any(), any(), any()));
        keep!(owner().recommend(model(), any(), any(), any()));
        keep!(owner().similar(model(), any(), any(), any(), any()));
    }

    pub fn store<const WORD: usize>() {
        let store = any::<&mut Store<Opaque<WORD>>>;
        keep!(Store::new(Opaque::<WORD>, any(), any(), any()), store().flash());
        keep!(store().load(any(), any()), store().save(any(), any()), store().erase(any()));
        keep!(store().next_profile(any()));
        keep!(write!(Opaque::<1>, "{}", any::<StoreError<NorFlashErrorKind>>()));
    }
}

/// A driver, or a console, that may do anything to what it is given.
struct Opaque<const WORD: usize>;

fn answer<T>(question: impl Sized) -> T {
    keep!(question);
    any()
}

impl<const WORD: usize> Write for Opaque<WORD> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        answer(text)
    }
}

impl<const WORD: usize> ErrorType for Opaque<WORD> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize> ReadStorage for Opaque<WORD> {
    type Error = u8;

    fn capacity(&self) -> usize {
        any()
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), u8> {
        answer((address, bytes))
    }
}

impl<const WORD: usize> ReadNorFlash for Opaque<WORD> {
    const READ_SIZE: usize = WORD;

    fn capacity(&self) -> usize {
        any()
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        answer((address, bytes))
    }
}

impl<const WORD: usize> NorFlash for Opaque<WORD> {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        answer((from, to))
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        answer((address, bytes))
    }
}
