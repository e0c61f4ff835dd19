//! The pocketrec runtime as a WebAssembly module. `src/bridge.ts` is its other half.
//!
//! An instance holds one model and nothing else. A call's arguments arrive as little-endian words,
//! and its results go back through the imports, one value at a time. An owner's state comes and goes
//! as its saved bytes, so a call that fails has changed nothing. It gives its message and traps.
//! After every call, the bridge resets the stack and frees what the call borrowed.
#![no_std]

mod call;
mod catalogue;
mod lists;
mod memory;
mod owner;
mod query;
mod reply;

/// Exports each function under its own name, to be called with its arguments' bytes.
macro_rules! export {
    ($($module:ident::$name:ident),* $(,)?) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(arguments: *const u8, len: usize) {
            // SAFETY: the bridge passes the bytes that it has just reserved and filled.
            unsafe { call::serve(arguments, len, $module::$name) }
        }
    )*};
}

export! {
    catalogue::describe, catalogue::self_test, catalogue::find, catalogue::find_tag,
    catalogue::names, catalogue::details,
    lists::recommend, lists::similar, lists::starters, lists::predict,
    owner::restore, owner::record, owner::remove, owner::clear_history, owner::entries,
    owner::counts, owner::home,
}

/// Rust requires one. The runtime does not panic.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
