//! The memory above the module's own, as a stack: the model's file, then what each call borrows.

use core::arch::wasm32::{memory_grow, memory_size};
use core::ptr::with_exposed_provenance_mut;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;

use crate::reply::fail;

const PAGE: usize = 1 << 16;
const ALIGNMENT: usize = 16;

/// Where free memory starts, or 0 before the first use. All of it is zeros.
static TOP: AtomicUsize = AtomicUsize::new(0);

/// Room for `count` values of `size` bytes.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn reserve(count: usize, size: usize) -> *mut u8 {
    let start = if TOP.load(Relaxed) == 0 { memory_size(0) * PAGE } else { TOP.load(Relaxed) };
    let end = (start as u64 + count as u64 * size as u64).next_multiple_of(ALIGNMENT as u64);
    let missing = (end.div_ceil(PAGE as u64) as usize).saturating_sub(memory_size(0));
    if end > i32::MAX as u64 || missing > 0 && memory_grow(0, missing) == usize::MAX {
        fail(&"there is not enough memory");
    }
    TOP.store(end as usize, Relaxed);
    with_exposed_provenance_mut(start)
}

/// Zeroed values that last until the call ends.
pub fn borrow<T: Zeroable>(count: usize) -> &'static mut [T] {
    const { assert!(align_of::<T>() <= ALIGNMENT) };
    // SAFETY: the bytes are aligned, in bounds, zero, and nobody else's until `release`.
    unsafe { core::slice::from_raw_parts_mut(reserve(count, size_of::<T>()).cast(), count) }
}

/// Wipes and frees everything from `start` on.
///
/// # Safety
/// `start` must be from `reserve`, and nothing from then on may be used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn release(start: usize) {
    let len = TOP.swap(start, Relaxed) - start;
    // SAFETY: these bytes were reserved, and are no longer in use.
    unsafe { with_exposed_provenance_mut::<u8>(start).write_bytes(0, len) }
}
