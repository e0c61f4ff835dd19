//! A compact record of the items that a history has evicted: a Bloom filter over their ids.
//!
//! Its bytes are a `u32` count of the bits that are set, a `u32` place of the next byte to clear,
//! and then the bits. A rejected item sets a second run of probes, since it stays out of lists even
//! when repeats are allowed.

/// The bits that each id sets.
const PROBES: u32 = 4;
const HEADER_BYTES: usize = 8;
pub(super) const LEAST_BYTES: usize = 2 * HEADER_BYTES;

/// The bytes with which a record of `items` evicted items has an error rate of 1%.
pub const fn seen_bytes(items: usize) -> usize {
    // (1 − e^(−4 / 10.5))⁴ = 1%, at 10.5 bits an item.
    (items.saturating_mul(21) / 16).saturating_add(2 * HEADER_BYTES)
}

/// The items that a [`History`](crate::History) has evicted. A [`Query`](crate::Query) that is
/// given this leaves them out. It holds hashes of ids, so it serves any model.
///
/// It also leaves out a small share of the items that the owner never had:
/// [`Seen::error_rate`]. That rises as items are added, and stops at 1 in 16, with about 1.4 items
/// for each byte. From then on the record forgets some items to make room.
///
/// ```
/// use pocketrec_runtime::{History, history_bytes, seen_bytes};
///
/// let buffer = [0; history_bytes(1, 16) + seen_bytes(100)];
/// let mut history = History::with_seen(buffer, 1, seen_bytes(100))?;
/// history.add("mystery-01")?;
/// history.add("mystery-02")?;
/// assert!(history.seen().contains("mystery-01") && history.seen().error_rate() < 1e-6);
/// # Ok::<(), pocketrec_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen<'a> {
    bytes: &'a [u8],
    only_rejections: bool,
}

impl<'a> Seen<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, only_rejections: false }
    }

    /// Those of its items that the owner rejected.
    pub(crate) fn rejections(self) -> Self {
        Self { only_rejections: true, ..self }
    }

    pub(super) fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The count of set bits, and the bits. Nothing in a build without the feature.
    #[inline(always)]
    fn parts(self) -> Option<(u32, &'a [u8])> {
        let (header, bits) = self.bytes.split_first_chunk::<HEADER_BYTES>()?;
        let count = header.first_chunk().filter(|_| cfg!(feature = "seen"))?;
        Some((u32::from_le_bytes(pocketrec_formats::packed::unaligned(count)), bits))
    }

    /// Whether it holds no item.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.parts().is_none_or(|(set, _)| set == 0)
    }

    /// True for an evicted item, and by mistake for a few others.
    pub fn contains(self, id: &str) -> bool {
        self.parts().is_some_and(|(_, bits)| {
            probes(id, self.only_rejections, bits.len())
                .all(|(at, bit)| bits.get(at).is_some_and(|byte| byte & bit != 0))
        })
    }

    /// The share of the items that were never evicted for which [`Seen::contains`] is true.
    pub fn error_rate(self) -> f32 {
        let Some((set, bits)) = self.parts() else { return 0.0 };
        let filled = set as f32 / bit_count(bits.len()).max(1) as f32;
        (0..PROBES).fold(1.0, |rate, _| rate * filled)
    }
}

/// Adds an id. While over half of the bits are set, bytes are cleared in turn, so that a record
/// which is too small never comes to hide most of the catalogue.
pub(super) fn insert(record: &mut [u8], id: &str, is_rejected: bool) {
    let parts = record.split_first_chunk_mut::<HEADER_BYTES>().filter(|_| cfg!(feature = "seen"));
    let Some((header, bits)) = parts else { return };
    let [mut set, mut next] = bytemuck::cast::<_, [u32; 2]>(*header).map(u32::from_le);
    let (len, most) = (bits.len(), bit_count(bits.len()) / 2);
    for _ in 0..len {
        if set.saturating_add(PROBES << u32::from(is_rejected)) <= most {
            break;
        }
        next = if next as usize >= len { 0 } else { next };
        let cleared = bits.get_mut(next as usize).map_or(0, core::mem::take);
        (set, next) = (set.saturating_sub(cleared.count_ones()), next + 1);
    }
    for (at, bit) in probes(id, is_rejected, len) {
        if let Some(byte) = bits.get_mut(at).filter(|byte| **byte & bit == 0) {
            (*byte, set) = (*byte | bit, set.saturating_add(1));
        }
    }
    *header = bytemuck::cast([set, next].map(u32::to_le));
}

fn bit_count(bytes: usize) -> u32 {
    u32::try_from(bytes).unwrap_or(u32::MAX).saturating_mul(8)
}

/// The byte and the bit of each of an id's probes.
fn probes(id: &str, is_rejected: bool, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    let mut state = hash(0, id.as_bytes());
    (0..PROBES << u32::from(is_rejected)).map(move |_| {
        // Each follows from the last. Probes from one state would lie a fixed distance apart.
        state = hash(state, &[0]);
        let place = (u64::from(state) * u64::from(bit_count(bytes))) >> 32;
        ((place / 8) as usize, 1 << (place % 8))
    })
}

/// Multiplies by 2³² ÷ the golden ratio after each byte, and folds the upper half into the lower.
#[inline(never)]
pub(crate) fn hash(start: u32, bytes: &[u8]) -> u32 {
    bytes.iter().fold(start, |hash, &byte| {
        let product = (hash ^ u32::from(byte)).wrapping_add(1).wrapping_mul(0x9E37_79B1);
        product ^ (product >> 16)
    })
}
