//! The order of a file's rows, which decides how much a scan can skip.

use ndarray::{Array1, ArrayRef2, Axis, s};
use pocketrec_formats::packed::BLOCK;

/// How much more a block's bound suffers from spread in bias and norm than in the first value.
const LOOSENESS: f32 = 3.0;

/// The items, in blocks whose members have like bounds. The likeliest winners come first, so that
/// the score to beat rises early. `queries` is a sample, in the rows' coordinates.
pub fn for_pruning(
    rows: &ArrayRef2<f32>,
    bias: &Array1<f32>,
    queries: &ArrayRef2<f32>,
) -> Vec<usize> {
    let spread =
        |values: &ArrayRef2<f32>| (values.pow2().sum() / values.nrows().max(1) as f32).sqrt();
    let (lead, rest) = queries.view().split_at(Axis(1), 1);
    let rest_norms = rows.slice(s![.., 1..]).pow2().sum_axis(Axis(1)).sqrt();
    // The three terms of a block's bound, for a typical query.
    let terms =
        [bias * LOOSENESS, rest_norms * LOOSENESS * spread(&rest), &rows.column(0) * spread(&lead)];

    let mut items = falling(|item| bias[item], bias.len());
    let whole = items.len() / BLOCK * BLOCK;
    halve(&mut items[..whole], &terms);
    let mut blocks: Vec<_> = items[..whole].chunks(BLOCK).map(<[_]>::to_vec).collect();
    let total = |block: &[usize]| block.iter().map(|&item| bias[item]).sum::<f32>();
    blocks.sort_by(|a, b| total(b).total_cmp(&total(a)));
    blocks.push(items[whole..].to_vec());
    for block in &mut blocks {
        block.sort_by(|&a, &b| bias[b].total_cmp(&bias[a]).then(a.cmp(&b)));
    }
    blocks.concat()
}

/// The numbers up to `count`, greatest key first and otherwise in their own order.
pub fn falling(key: impl Fn(usize) -> f32, count: usize) -> Vec<usize> {
    let mut items: Vec<usize> = (0..count).collect();
    items.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
    items
}

/// A k-d tree's leaves: splits at a block's edge, along the term that varies most.
fn halve(items: &mut [usize], terms: &[Array1<f32>; 3]) {
    if items.len() <= BLOCK {
        return;
    }
    let variances = terms.iter().map(|term| (term.select(Axis(0), items).var(0.0), term));
    if let Some((_, term)) = variances.max_by(|a, b| a.0.total_cmp(&b.0)) {
        items.sort_by(|&a, &b| term[b].total_cmp(&term[a]));
    }
    let (first, second) = items.split_at_mut((items.len() / BLOCK).div_ceil(2) * BLOCK);
    halve(first, terms);
    halve(second, terms);
}
