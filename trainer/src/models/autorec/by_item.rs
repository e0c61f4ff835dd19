//! The item-based model on a device.
//!
//! Its encoder has a row for each user, but the codes z_i that it gives are fixed once training
//! ends. So the file keeps the codes and drops V, and a user is one decoder row that the device
//! solves for. With w̄ and b̄ the mean decoder row and z̄ the mean code,
//!
//!   W_u · z_i + b_u  =  (w̄ · z_i + b̄)  +  (W_u − w̄) · (z_i − z̄)  +  c_u
//!
//! The first term is the item's bias, the second needs only the leading principal components of
//! the codes, and c_u is the weight of a column of ones.

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use super::AutoRec;
use super::config::Units;
use super::prior::{Evidence, learn_basis};
use crate::data::{Entry, History};
use crate::network::{Encoder, Network, Scorer};
use crate::numeric::{Sparse, activate, falling_eigenpairs, product, slope, to_array, to_matrix};

/// The penalty on c_u: as if the user had also given this many average ratings.
const USER_BIAS_PENALTY: f32 = 4.0;
/// The least penalty on a component, which keeps a solve well posed when λ is 0.
const LEAST_PENALTY: f32 = 0.1;

impl AutoRec {
    pub(super) fn item_network(&self) -> Network {
        let (config, count) = (&self.config, self.config.components);
        let (decoder, bias) = (&self.decoder.values, self.output_bias.values.column(0));
        let mean_row = decoder.mean_axis(Axis(0)).expect("someone has rated");
        let mean_bias = bias.mean().expect("someone has rated");
        let mut codes = self.codes();
        let item_bias = codes.dot(&mean_row) + mean_bias;

        // An item counts as often as it is rated.
        let share = |item| self.ratings.row(item).len() as f32 / self.ratings.len() as f32;
        let shares = Array1::from_shape_fn(codes.nrows(), share);
        let mean_code = shares.dot(&codes);
        codes -= &mean_code;
        let (_, axes) = falling_eigenpairs(to_matrix(&product(&(&codes.t() * &shares), &codes)));
        let axes = to_array(&axes.columns(0, count).into_owned());
        let with_column = |mut rows: Array2<f32>, column: Array1<f32>| {
            rows.push_column(column.view()).expect("a number for each row");
            rows.as_standard_layout().into_owned()
        };

        // λ/2 is what training charged for W_u. Training measured errors in spreads.
        let unit = (config.units.spread / config.units.output.gain).powi(2);
        let mut penalty = Array1::from_elem(count + 1, (config.l2 / 2.0).max(LEAST_PENALTY));
        penalty[count] = USER_BIAS_PENALTY;
        let mut network = Network {
            item_rows: with_column(product(&codes, &axes), Array1::ones(codes.nrows())),
            item_bias,
            encoder: Encoder::Ridge { penalty: &penalty * unit },
            scorer: Scorer::Dot { links: Vec::new() },
            user_rows: None,
            output: config.units.output,
            basis: None,
        };
        if config.is_published {
            network.user_rows = config.keeps_users.then(|| {
                let own = decoder - &mean_row;
                with_column(product(&own, &axes), own.dot(&mean_code) + bias - mean_bias)
            });
            return network;
        }

        let by_user = self.ratings.transposed();
        let evidence = |user| self.evidence(&network, &by_user, user);
        if let Some(basis) = learn_basis(by_user.rows(), evidence, &penalty) {
            network.item_rows = product(&network.item_rows, &basis);
            network.encoder = Encoder::Ridge { penalty: Array1::from_elem(count + 1, unit) };
        }
        // Rows that are solved for predict better than those that descent left behind.
        network.user_rows = config.keeps_users.then(|| solved_rows(&network, &by_user));
        network
    }

    /// One user's regression, in spreads, with f made linear around each item's bias.
    fn evidence(&self, network: &Network, by_user: &Sparse, user: usize) -> Evidence {
        let Units { output, spread, .. } = self.config.units;
        let ratings = by_user.entries(user);
        let width = network.item_rows.ncols();
        let mut table = Array2::zeros((ratings.len(), width + 1));
        for (mut line, (item, rating)) in table.rows_mut().into_iter().zip(ratings) {
            let y = activate(output.activation, network.item_bias[item as usize]);
            let steepness = slope(output.activation, y) * output.gain / spread;
            line.slice_mut(s![..width])
                .scaled_add(steepness, &network.item_rows.row(item as usize));
            line[width] = (rating - output.offset - output.gain * y) / spread;
        }
        Evidence { moments: to_matrix(&table.t().dot(&table)), ratings: table.nrows() }
    }
}

/// `[users, width]`: the row that a device would find from all of a user's ratings.
fn solved_rows(network: &Network, by_user: &Sparse) -> Array2<f32> {
    let mut rows = Array2::zeros((by_user.rows(), network.item_rows.ncols()));
    rows.outer_iter_mut().into_par_iter().enumerate().for_each(|(user, mut row)| {
        let entry =
            |(item, rating)| Entry { rating: Some(rating), liked: false, ..Entry::like(item) };
        let history = History { user: None, entries: by_user.entries(user).map(entry).collect() };
        row.assign(&network.queries(&[history]).row(0));
    });
    rows
}
