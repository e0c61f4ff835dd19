//! Sorting in place.

use crate::Entry;
use crate::kernels::{Kernel, Native};

/// Whether this is a 64-bit operating system, with flash and stack to spare. Some on
/// microcontrollers count as `unix` too.
const IS_HOST: bool = cfg!(all(any(unix, windows), target_pointer_width = "64"));

/// Sorts entries by row, and those of one row by `position`.
///
/// The sort in `core` is faster than ours, but takes kilobytes of flash and links a panic, though no
/// integer key can reach it.
#[inline(always)]
pub fn sort_by_row(entries: &mut [Entry], position: impl Fn(&Entry) -> u32) {
    let key = |entry: &Entry| u64::from(entry.row) << 32 | u64::from(position(entry));
    let has_stack = IS_HOST || cfg!(target_arch = "wasm32");
    if has_stack && Native::detect().vectorised(|| place_by_rank(entries)).is_some() {
        return;
    }
    if IS_HOST { entries.sort_unstable_by_key(key) } else { shellsort(entries, key) }
}

/// Sorts without comparing: in a bitmap of the rows, an entry's place is the count of bits before
/// its own. Changes nothing unless the entries are few, and their rows low and distinct.
#[inline(always)]
fn place_by_rank(entries: &mut [Entry]) -> Option<()> {
    const WORDS: usize = 256;
    let (mut bitmap, mut before, mut last) = ([0u32; WORDS], [0u16; WORDS], 0);
    let mut copies = heapless::Vec::<Entry, 512>::new();
    for entry in &*entries {
        copies.push(*entry).ok()?;
        *bitmap.get_mut(entry.row as usize / 32)? |= 1u32.wrapping_shl(entry.row);
        last = last.max(entry.row as usize / 32);
    }
    let mut total = 0;
    for (before, word) in before.iter_mut().zip(bitmap.get(..=last)?) {
        (*before, total) = (total, total + word.count_ones() as u16);
    }
    (usize::from(total) == copies.len()).then_some(())?;
    for entry in &copies {
        let word = entry.row as usize / 32;
        let earlier = bitmap.get(word)? & !u32::MAX.wrapping_shl(entry.row);
        *entries.get_mut(usize::from(*before.get(word)?) + earlier.count_ones() as usize)? = *entry;
    }
    Some(())
}

/// Insertion sorts over the gaps …, 85, 21, 5 and 1.
#[inline(never)]
fn shellsort<T: Copy>(items: &mut [T], key: impl Fn(&T) -> u64) {
    let mut gap = 1;
    while gap < items.len() / 12 {
        gap = 4 * gap + 1;
    }
    while gap > 0 {
        for mut hole in gap..items.len() {
            let Some(&item) = items.get(hole) else { break };
            while let Some(&earlier) = items.get(hole.wrapping_sub(gap))
                && key(&earlier) > key(&item)
                && let Some(slot) = items.get_mut(hole)
            {
                (*slot, hole) = (earlier, hole - gap);
            }
            items.get_mut(hole).into_iter().for_each(|slot| *slot = item);
        }
        gap /= 4;
    }
}

#[test]
fn the_shellsort_agrees_with_the_sort_in_core() {
    for (len, modulus) in (0..=300).flat_map(|len| [(len, 1), (len, 7), (len, 1009)]) {
        let mut ours: [u64; 300] =
            core::array::from_fn(|k| (k as u64 + len as u64).pow(3) % modulus);
        let mut expected = ours;
        shellsort(&mut ours[..len], |&key| key);
        expected[..len].sort_unstable();
        assert_eq!(ours, expected);
    }
}

#[test]
fn entries_sort_by_row_and_position_whether_or_not_their_ranks_can_be_counted() {
    for (len, modulus) in [(0, 7), (90, 7), (90, 1009), (512, 8191), (513, 8191), (90, 100_003)] {
        let entry = |k: usize| {
            let mut entry = Entry::EMPTY;
            (entry.row, entry.workspace) = ((k * 7919 % modulus) as u32, [k as u32, 0]);
            entry
        };
        let mut ours: [Entry; 513] = core::array::from_fn(entry);
        let mut expected = ours.map(|entry| (entry.row, entry.workspace));
        sort_by_row(&mut ours[..len], |entry| entry.workspace[0]);
        expected[..len].sort_unstable();
        assert_eq!(ours.map(|entry| (entry.row, entry.workspace)), expected);
    }
}
