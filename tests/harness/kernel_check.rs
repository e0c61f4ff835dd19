//! Compares a kernel with the definitions of its operations. The firmware compiles this file too.

use core::array::from_fn;
use pocketrec_formats::Bits;
use pocketrec_formats::packed::Bound;
use pocketrec_runtime::kernels::{
    Found, Group, Kernel, Pick, Probe, RowTable, Run, Sums, Tails, Terms, WholeTable,
};

const MOST_GROUPS: usize = 128;
const MOST_ROWS: usize = 40;

#[repr(align(32))]
struct Aligned<T>(T);

/// Seeded numbers, of a kind that changes from one array to the next.
struct Numbers {
    state: u64,
}

impl Numbers {
    fn any(&mut self) -> i32 {
        // Knuth's linear congruential generator, whose upper half is sound.
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 32) as i32
    }

    /// Fills `values` with one extreme, a mix of extremes, or anything.
    fn fill<T: Copy>(&mut self, values: &mut [T], extremes: [T; 4], cut: fn(i32) -> T) {
        let kind = self.any() as usize % 8;
        values.fill_with(|| match kind {
            0 | 1 => extremes[kind],
            2 => extremes[self.any() as usize % 4],
            _ => cut(self.any()),
        });
    }

    fn bytes(&mut self, values: &mut [u8]) {
        self.fill(values, [0xFF, 0x80, 0, 0x7F], |n| n as u8);
    }

    fn halfwords(&mut self, values: &mut [i16]) {
        self.fill(values, [i16::MIN, i16::MAX, 0, -1], |n| n as i16);
    }

    fn words(&mut self, values: &mut [i32]) {
        self.fill(values, [i32::MIN, i32::MAX, 0, -1], |n| n);
    }
}

/// Weight `k`, by the format's definition.
fn weight(bits: Bits, weights: &[u8], k: usize) -> i32 {
    i32::from(match bits {
        Bits::Eight => weights[k],
        Bits::Four if k % 16 < 8 => weights[k / 16 * 8 + k % 8] % 16,
        Bits::Four => weights[k / 16 * 8 + k % 8] / 16,
    })
}

fn dot(bits: Bits, rows: &[u8], row: usize, query: &[i16], start: i32) -> i32 {
    let product = |k| weight(bits, rows, row * query.len() + k) * i32::from(query[k]);
    (0..query.len()).map(product).fold(start, i32::wrapping_add)
}

fn arrange<K: Kernel>(_: K, query: &mut [Group]) {
    for group in query {
        let plain = *group;
        (0..16).for_each(|k| group[K::position(k)] = plain[k]);
    }
}

/// Panics at the first difference. Otherwise returns the number of cases.
pub fn check(kernel: impl Kernel, seed: u64) -> u32 {
    let (mut numbers, mut cases) = (Numbers { state: seed }, 0);
    let short_rows = (0..=MOST_ROWS).flat_map(|rows| [(rows, 1), (rows, 2), (rows, 3)]);
    let long_rows = (0..=17).map(|groups| (9, groups)).chain([(1, MOST_GROUPS)]);
    for (rows, groups) in short_rows.chain(long_rows) {
        for bits in [Bits::Eight, Bits::Four] {
            for offset in 0..5 {
                check_rows(kernel, &mut numbers, bits, (rows, groups), offset);
                check_sift(kernel, &mut numbers, offset);
                cases += 1;
            }
        }
    }
    for groups in (1..=6).cycle().take(24) {
        for bits in [Bits::Eight, Bits::Four] {
            for offset in 0..4 {
                for tails_after in [None, Some(3)] {
                    check_bulk(kernel, &mut numbers, bits, (groups, tails_after), offset);
                }
                cases += 1;
            }
        }
    }
    for len in 0..=80 {
        check_vectors(kernel, &mut numbers, len);
    }
    for len in [16, 32, 48] {
        let plain: [f32; 48] = from_fn(|_| numbers.any() as f32 / 1e9);
        let mut expected: [f32; 1200] = from_fn(|_| numbers.any() as f32 / 1e9);
        let (mut triangle, mut x) = (expected, plain);
        let cells = (0..len).flat_map(|i| (0..=i).map(move |j| 0.3 * plain[i] * plain[j]));
        expected.iter_mut().zip(cells).for_each(|(cell, product)| *cell += product);
        kernel.add_outer_product(&mut triangle, 0.3, &mut x[..len]);
        assert_eq!(triangle, expected, "add_outer_product of {len}");
    }
    kernel.fallback().inspect(|&lesser| _ = check(lesser, seed));
    cases
}

/// The steps between products, on `len` numbers or on the whole groups among them.
fn check_vectors(kernel: impl Kernel, numbers: &mut Numbers, len: usize) {
    let (mut values, size) = ([0; 81], numbers.any() as u32 % 32);
    numbers.words(&mut values);
    values = values.map(|value| value >> size);
    let groups: &[Sums] = values[..len].as_chunks().0;
    let fits =
        |bits: &u32| groups.as_flattened().iter().all(|value| matches!(value >> bits, 0 | -1));
    let bits = (0..32).find(fits).expect("every number fits 31 bits");
    assert_eq!(kernel.bits_needed(groups), bits, "bits_needed of {len}");

    let (shift, mut query) = (bits.saturating_sub(15), Aligned([[7; 16]; 6]));
    let (mut expected, mut total) = (query.0, 0);
    for (to, value) in expected.as_flattened_mut().iter_mut().zip(groups.as_flattened()) {
        (*to, total) = ((value >> shift) as i16, total + (value >> shift));
    }
    arrange(kernel, &mut expected);
    let found = kernel.narrow(groups, shift, &mut query.0);
    assert_eq!((found, query.0), (total, expected), "narrow of {len}");

    let (mut flash, shift) = (Aligned([0; 8 * 81]), numbers.any() % 40);
    numbers.bytes(&mut flash.0);
    let (neurons, mut expected) = (&flash.0[len % 5 % 4..].as_chunks::<8>().0[..len], values);
    for (sum, neuron) in expected.iter_mut().zip(neurons) {
        let [multiplier, bias] = from_fn(|at| i32::from_le_bytes(neuron.as_chunks().0[at]));
        let high = (i64::from(*sum) * i64::from(multiplier)) >> 32;
        let scaled = if shift < 0 { high << (-shift).min(31) } else { high >> shift };
        *sum = (scaled.clamp(i32::MIN.into(), i32::MAX.into()) as i32).saturating_add(bias);
    }
    kernel.scale_neurons(neurons, shift, &mut values[..len]);
    assert_eq!(values, expected, "scale_neurons of {len} at {shift}");
}

/// `offset` moves the weights by so many bytes, except that 4 moves the query by a halfword.
fn check_rows(
    kernel: impl Kernel,
    numbers: &mut Numbers,
    bits: Bits,
    (rows, groups): (usize, usize),
    offset: usize,
) {
    let case = (bits, rows, groups, offset);
    let (mut flash, mut plain) = (Aligned([0; 2500]), [0; 16 * MOST_GROUPS + 1]);
    let (weights, width) =
        (&mut flash.0[offset..][..rows * groups * bits.group_bytes()], 16 * groups);
    numbers.bytes(weights);
    numbers.halfwords(&mut plain[..=width]);
    let mut arranged = Aligned([0; 16 * MOST_GROUPS + 1]);
    let query = &mut arranged.0[offset / 4..][..width];
    query.copy_from_slice(&plain[..width]);
    let query: &mut [Group] = query.as_chunks_mut().0;
    arrange(kernel, query);

    // Each result is followed by numbers that must stay as they are.
    let (start, mut sums) = (numbers.any(), [numbers.any(); MOST_ROWS + 1]);
    let mut expected = sums;
    for (row, sum) in expected[..rows].iter_mut().enumerate() {
        *sum = dot(bits, weights, row, &plain[..width], start);
    }
    kernel.dots(bits, weights, query, start, &mut sums[..rows]);
    assert_eq!(sums, expected, "dots {case:?}");
    if rows == 0 {
        return;
    }
    assert_eq!(kernel.dot(bits, weights, query, start), expected[0], "dot {case:?}");

    let (factor, mut before) = (plain[width], [Sums::default(); MOST_GROUPS + 1]);
    numbers.words(before[..=groups].as_flattened_mut());
    let mut after = before;
    kernel.add_row(bits, weights, factor, &mut after[..groups]);
    for (k, before) in before[..=groups].as_flattened().iter().enumerate() {
        let added = if k < width { weight(bits, weights, k) * i32::from(factor) } else { 0 };
        assert_eq!(after.as_flattened()[k], before.wrapping_add(added), "add_row {case:?} at {k}");
    }
}

fn ceilings(records: &[u8], sums: &[i32; 32], terms: Terms) -> [i32; 32] {
    from_fn(|row| {
        let [low, high, scale, norm] = records.as_chunks().0[row];
        let sum = sums[row].wrapping_add(terms.tail.wrapping_mul(norm.into()));
        let bias = i32::from(i16::from_le_bytes([low, high])) * terms.bias;
        sum.wrapping_mul(scale.into()).wrapping_add(bias)
    })
}

fn above(ceilings: &[i32; 32], threshold: i32) -> u32 {
    (0..32).map(|row| u32::from(ceilings[row] > threshold) << row).sum()
}

fn check_sift(kernel: impl Kernel, numbers: &mut Numbers, offset: usize) {
    let (mut flash, mut sums, mut tail) = (Aligned([0; 132]), [0; 32], [0]);
    numbers.bytes(&mut flash.0);
    numbers.words(&mut sums);
    numbers.words(&mut tail);
    let records = flash.0[offset..].first_chunk::<128>().expect("there is room");
    let terms = Terms { bias: 1 << (numbers.any() as u32 % 13), tail: tail[0] };
    let ceilings = ceilings(records, &sums, terms);
    let tie = ceilings[numbers.any() as usize % 32];
    for threshold in [tie, tie.wrapping_sub(1), i32::MIN, i32::MAX] {
        let expected = above(&ceilings, threshold);
        assert_eq!(kernel.sift(records, &sums, terms, threshold), expected, "sift at {offset}");
    }
}

/// The bulk operations, on a table of three blocks whose last has 20 rows.
fn check_bulk(
    kernel: impl Kernel,
    numbers: &mut Numbers,
    bits: Bits,
    (groups, tails_after): (usize, Option<u32>),
    offset: usize,
) {
    const ROWS: usize = 84;
    let (case, group_bytes) = ((bits, groups, tails_after, offset), bits.group_bytes());
    let (block_bytes, tail_bytes) = (128 + 32 * group_bytes, (groups - 1) * group_bytes);
    let (mut flash, mut plain) = (Aligned([0; 8700]), [0; 96]);
    let file = &mut flash.0[offset..][..36 + 3 * block_bytes + ROWS * tail_bytes];
    let (bounds, blocks) = file.split_at_mut(36);
    numbers.bytes(bounds);
    blocks.chunks_mut(block_bytes).for_each(|part| numbers.bytes(part));
    let stride = block_bytes + if tails_after.is_some() { 0 } else { 32 * tail_bytes };
    let fronts = |block: usize| &blocks[block * stride + 128..];
    let tails = |block: usize| match tails_after {
        Some(_) => &blocks[3 * block_bytes + 32 * block * tail_bytes..],
        None => &blocks[block * stride + block_bytes..],
    };
    numbers.halfwords(&mut plain);
    let (plain, mut arranged) = (&plain[..16 * groups], Aligned(plain));
    let query: &mut [Group] = arranged.0[..16 * groups].as_chunks_mut().0;
    arrange(kernel, query);

    let (mut before, start) = ([0; 32], if groups > 1 { numbers.any() } else { 0 });
    numbers.words(&mut before);
    for (block, chosen) in
        [(0, 0), (0, 1), (1, 1 << 31), (1, u32::MAX), (2, numbers.any() as u32 >> 12)]
    {
        let (rows, mut sums) = (tails(block), before);
        kernel.add_dots(bits, rows, &query[1..], start, chosen, &mut sums);
        let expected = from_fn(|row| match chosen >> row & 1 {
            1 => dot(bits, rows, row, &plain[16..], before[row].wrapping_add(start)),
            _ => before[row],
        });
        assert_eq!(sums, expected, "add_dots {case:?} of {chosen:x}");

        let records = blocks[block * stride..].first_chunk().expect("a block has records");
        let bias = 1 << (numbers.any() as u32 % 13);
        let scores = ceilings(records, &expected, Terms { bias, tail: 0 });
        let (threshold, lifted) = (scores[numbers.any() as usize % 32], numbers.any() as u32);
        let (query, mut sums) = (&query[1..], before);
        let tails = Tails { query, start, weights: rows, records, bias, threshold, lifted };
        let passed = kernel.finish(bits, &tails, chosen, &mut sums);
        assert_eq!(passed, chosen & above(&scores, threshold), "finish {case:?} of {chosen:x}");
        for row in (0..32).filter(|row| (passed | chosen & lifted) >> row & 1 == 1) {
            assert_eq!(sums[row], scores[row], "finish {case:?} at {row}");
        }
    }

    let mut expected = [Sums::default(); 7];
    numbers.words(expected.as_flattened_mut());
    let (mut sums, mut factors) = (expected, [0; 33]);
    numbers.halfwords(&mut factors);
    let rows: [usize; 33] =
        from_fn(|at| if at == 0 { ROWS - 1 } else { numbers.any() as usize % ROWS });
    let picks: [Pick; 33] = from_fn(|at| Pick::new(rows[at] as u32, factors[at]));
    let table = RowTable::new(0, bits, groups as u8, tails_after);
    let whole = WholeTable { bits, table, rows: ROWS as u32, file: blocks };
    for count in [0, 1, 2, numbers.any() as usize % 34] {
        kernel.add_rows(whole, &picks[..count], &mut sums[..groups]);
        for (&row, &factor) in rows.iter().zip(&factors).take(count) {
            for (k, sum) in expected[..groups].as_flattened_mut().iter_mut().enumerate() {
                let weight = match k.checked_sub(16) {
                    None => weight(bits, fronts(row / 32), row % 32 * 16 + k),
                    Some(k) => weight(bits, &tails(row / 32)[row % 32 * tail_bytes..], k),
                };
                *sum = sum.wrapping_add(weight * i32::from(factor));
            }
        }
        assert_eq!(sums, expected, "add_rows {case:?} of {count}");
    }

    let terms = Terms { bias: 1 << (numbers.any() as u32 % 13), tail: numbers.any() };
    let probe = Probe {
        terms,
        lead: [factors[0], factors[1]],
        rest_norm: numbers.any(),
        start: numbers.any(),
    };
    let bounds = bounds.as_chunks().0;
    let each: [_; 3] = from_fn(|block| {
        let sums = from_fn(|row| dot(bits, fronts(block), row, &plain[..16], probe.start));
        let bound = probe.ceiling(Bound::from_bytes(&bounds[block]));
        (bound, sums, ceilings(&blocks[block * stride..], &sums, terms))
    });
    let ties = each.iter().flat_map(|(bound, _, rows)| [*bound, *rows.iter().max().unwrap_or(&0)]);
    for threshold in ties.flat_map(|tie| [tie, tie.wrapping_sub(1)]).chain([i32::MIN, i32::MAX]) {
        for count in 0..=3 {
            let (run, mut sums) = (Run { bits, bounds: &bounds[..count], blocks, stride }, [0; 32]);
            let found = kernel.seek(run, (&probe, &query[0]), threshold, &mut sums);
            let passes =
                |&block: &usize| each[block].0 > threshold && above(&each[block].2, threshold) != 0;
            let Some(block) = (0..count).find(passes) else {
                assert_eq!(found, Found::default(), "seek {case:?}");
                continue;
            };
            let (rows, later) = (above(&each[block].2, threshold), (count - block - 1) as u32);
            assert_eq!((found, sums), (Found { rows, later }, each[block].1), "seek {case:?}");
        }
    }
}
