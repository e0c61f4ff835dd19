//! Rewrites a network into one that gives the same scores and quantises well.

use ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use pocketrec_formats::Bits;
use pocketrec_formats::packed::{GROUP, ONE, tower_row_unit};

use super::order::falling;
use crate::network::{Activation, Dense, Distance, Encoder, GatedBlock, Network, Scorer, Sequence};
use crate::numeric::{
    Basis, column_means, covariance_root, falling_eigenpairs, largest, product, round_trip,
    to_array, to_matrix,
};

/// How many times its usual size a user's point may be before the device clips a difference.
const POINT_HEADROOM: f32 = 8.0;

/// Takes a sample of the encoder's outputs, and returns what the new encoder makes of it.
pub fn reshape(network: &Network, queries: &ArrayRef2<f32>, bits: Bits) -> (Network, Array2<f32>) {
    let (mut network, mut queries) = (network.clone(), queries.to_owned());
    match (&network.encoder, &network.scorer) {
        (Encoder::Ridge { .. }, _) => {
            balance_ridge(&mut network, &mut queries);
            sort_dimensions(&mut network, &mut queries);
        }
        (Encoder::Sequence(_), _) => sort_dimensions(&mut network, &mut queries),
        (_, Scorer::Dot { .. }) => rotate(&mut network, &mut queries, bits),
        (_, Scorer::Towers { .. }) => even_out_towers(&mut network, &mut queries, bits),
    }
    (network, queries)
}

fn linear(weights: Array2<f32>, bias: Array1<f32>) -> Dense {
    Dense { weights, bias, activation: Activation::Identity }
}

/// Each column's root mean square, kept within a hundredth of the largest.
fn column_sizes(rows: &ArrayRef2<f32>) -> Array1<f32> {
    let sizes = column_means(&rows.pow2()).sqrt();
    let floor = (largest(&sizes) / 100.0).max(1e-6);
    sizes.mapv(|size| size.max(floor))
}

/// score = D · A(h − μ) + (bias + W μ)
fn rotate(network: &mut Network, queries: &mut Array2<f32>, bits: Bits) {
    let Network { item_rows, item_bias, encoder, user_rows, basis, .. } = network;
    let Encoder::Sum { rows, bias, activation, layers, .. } = encoder else { return };
    let trained_quantised = basis.is_some();
    // At 4 bits, the rows need the balanced basis more than a query needs to spare its layers.
    let is_tied_and_linear =
        rows.is_none() && *activation == Activation::Identity && layers.is_empty();
    let needs_no_layers = is_tied_and_linear && !trained_quantised && bits == Bits::Eight;
    let fit = if needs_no_layers { orthogonal_basis } else { Basis::fit };
    let basis = basis.take().unwrap_or_else(|| fit(item_rows, queries));
    let (stored, mean) = (basis.stored(item_rows), column_means(queries));
    if trained_quantised {
        // The biases were fitted to the quantised rows.
        *item_rows = basis.restored(&round_trip(&stored, bits));
    }
    *item_bias += &item_rows.dot(&mean);
    let offset = -basis.matrix.dot(&mean);
    let turned = linear(basis.matrix.clone(), offset.clone()).apply(queries);
    // Rows that were trained in these coordinates stay whole, as do users' own.
    let is_fixed = trained_quantised || user_rows.is_some();
    let width = if is_fixed { mean.len() } else { occupied_width(&stored, &turned) };
    let turn =
        linear(basis.matrix.slice(s![..width, ..]).to_owned(), offset.slice_move(s![..width]));
    (*item_rows, *queries) =
        (stored.slice_move(s![.., ..width]), turned.slice_move(s![.., ..width]));

    if needs_no_layers {
        // The sum now runs over D, and A Wᵀx = A Aᵀ(Dᵀx) = Dᵀx.
        *bias = turn.weights.dot(bias) + &turn.bias;
        *user_rows = user_rows.take().map(|rows| basis.stored(&rows));
        return;
    } else if rows.is_none() {
        // The sum now runs over D, and Wᵀx = Aᵀ(Dᵀx).
        let bias = std::mem::replace(bias, Array1::zeros(width));
        let activation = std::mem::replace(activation, Activation::Identity);
        layers.insert(0, Dense { weights: turn.weights.t().to_owned(), bias, activation });
        *user_rows = user_rows.take().map(|rows| basis.stored(&rows));
    }
    layers.push(turn);
}

/// A rotation alone, which puts first the axes along which rows and queries both vary most.
fn orthogonal_basis(rows: &ArrayRef2<f32>, queries: &ArrayRef2<f32>) -> Basis {
    let root = covariance_root(queries).1;
    let both = to_matrix(&product(&product(&rows.t(), rows), &product(&root, &root.t())));
    let axes = to_array(&falling_eigenpairs(both.transpose() + both).1);
    Basis { matrix: axes.t().as_standard_layout().into_owned(), inverse: axes }
}

/// How many leading dimensions are worth storing. Weight decay empties the last of a wide model's,
/// and a group goes when all from there on hold about as little of the scores' variance as 8-bit
/// rounding adds.
fn occupied_width(rows: &ArrayRef2<f32>, queries: &ArrayRef2<f32>) -> usize {
    const NEGLIGIBLE: f32 = 3e-4;
    let variances = column_means(&rows.pow2()) * column_means(&queries.pow2());
    let suffices =
        |&width: &usize| variances.slice(s![width..]).sum() <= NEGLIGIBLE * variances.sum();
    (GROUP..variances.len()).step_by(GROUP).find(suffices).unwrap_or(variances.len())
}

/// Puts first the dimensions that move scores most, so that a row's front says as much as it can.
/// A rotation would spoil a ridge's diagonal penalty, or the gates that multiply each dimension.
fn sort_dimensions(network: &mut Network, queries: &mut Array2<f32>) {
    let Network { item_rows, user_rows, encoder, .. } = network;
    let variances = item_rows.var_axis(Axis(0), 0.0) * column_means(&queries.pow2());
    let (width, order) = (variances.len(), falling(|k| variances[k], variances.len()));
    let sort = |vector: &mut Array1<f32>| *vector = vector.select(Axis(0), &order);
    // The columns may be several vectors, joined.
    let sort_columns = |rows: &mut Array2<f32>| {
        let from = |k: usize| k - k % width + order[k % width];
        *rows = Array2::from_shape_fn(rows.dim(), |(row, k)| rows[[row, from(k)]]);
    };
    [item_rows, queries].into_iter().chain(user_rows).for_each(sort_columns);
    match encoder {
        Encoder::Ridge { penalty } => sort(penalty),
        Encoder::Sequence(sequence) => {
            let Sequence { sums, bias, block, .. } = &mut **sequence;
            sums.iter_mut().map(|sum| &mut sum.gate).chain([bias]).for_each(sort);
            if let Some(GatedBlock { switch, value, output }) = block {
                [&mut switch.weights, &mut value.weights].into_iter().for_each(sort_columns);
                output.weights = output.weights.select(Axis(0), &order);
                sort(&mut output.bias);
            }
        }
        Encoder::Sum { .. } => unreachable!("a sum's rows are rotated"),
    }
}

/// Gives each column of the rows the size of the same column of the queries.
fn balance_ridge(network: &mut Network, queries: &mut Array2<f32>) {
    let Encoder::Ridge { penalty } = &mut network.encoder else { return };
    let gains = (column_sizes(queries) / column_sizes(&network.item_rows)).sqrt();
    network.item_rows *= &gains;
    *penalty *= &gains.pow2();
    network.user_rows.iter_mut().chain([queries]).for_each(|rows| *rows /= &gains);
}

/// Centres the rows and gives every column the same size. Neither p − q nor u + v minds a shift,
/// and the first layer to read a column takes back its gain.
fn even_out_towers(network: &mut Network, queries: &mut Array2<f32>, bits: Bits) {
    let Network { item_rows, encoder, scorer, user_rows, .. } = network;
    let (
        Encoder::Sum { rows, bias, activation, layers, .. },
        Scorer::Towers { metric_width, distance, metric, matcher, head },
    ) = (encoder, scorer)
    else {
        return;
    };
    let (split, scalar) = (*metric_width, *distance == Distance::Scalar);
    let rows = rows.get_or_insert_with(|| item_rows.clone());

    let mut shift = column_means(item_rows);
    *item_rows -= &shift;
    shift.slice_mut(s![..split]).mapv_inplace(|mean| -mean);
    *queries += &shift;
    let mut gains = (column_sizes(item_rows) + column_sizes(queries)).recip();
    if scalar {
        let mut shared = gains.slice_mut(s![..split]);
        let least = shared.fold(f32::MAX, |least, gain| gain.min(least));
        shared.fill(least);
    }
    let points = (column_sizes(queries) * &gains).slice_move(s![..split]) * POINT_HEADROOM;
    // Three quarters of what a row can hold. The device holds differences within ±16.
    let reach =
        0.75 * (255 * (bits.zero() - 1) * i32::from(tower_row_unit(bits))) as f32 / ONE as f32;
    gains *= reach / largest(&(&*item_rows * &gains)).max(largest(&points)).max(1.0);
    *item_rows *= &gains;
    *queries *= &gains;

    if *activation == Activation::Identity && layers.is_empty() {
        *rows *= &gains;
        *bias = (&*bias + &shift) * &gains;
        user_rows.iter_mut().for_each(|rows| *rows *= &gains);
    } else {
        layers.push(linear(Array2::from_diag(&gains), &shift * &gains));
    }

    let metric_gains = match distance {
        Distance::Scalar => gains.slice(s![..split.min(1)]).to_owned(),
        Distance::Vector => gains.slice(s![..split]).pow2(),
    };
    let matcher_starts = metric.last().map_or(metric_gains.len(), |layer| layer.bias.len());
    let readers =
        [(metric, metric_gains, 0), (matcher, gains.slice_move(s![split..]), matcher_starts)];
    for (tower, gains, start_in_head) in readers {
        let (reader, start) =
            tower.first_mut().map_or((&mut head[0], start_in_head), |first| (first, 0));
        let mut columns = reader.weights.slice_mut(s![.., start..start + gains.len()]);
        columns /= &gains;
    }
}
