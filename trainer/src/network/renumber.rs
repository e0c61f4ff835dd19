//! Moving a network to another numbering of its items and users.

use ndarray::Array2;

use super::{Encoder, Link, Network, Repeats, Scorer};

impl Network {
    /// The network whose item i is this one's item `items[i]`, and likewise for users. `None`
    /// makes zero rows and, for an item, the bias given. Links need both of their ends.
    pub fn renumbered(mut self, items: &[Option<u32>], users: &[Option<u32>], bias: f32) -> Self {
        if let Scorer::Dot { links } = &mut self.scorer {
            let mut new_number = vec![None; self.item_bias.len()];
            for (new, old) in (0..).zip(items).filter_map(|(new, old)| Some((new, (*old)?))) {
                new_number[old as usize] = Some(new);
            }
            let moved = |link: &Link| {
                let source = new_number[link.source as usize]?;
                Some(Link { source, target: new_number[link.target as usize]?, ..*link })
            };
            *links = links.iter().filter_map(moved).collect();
            links.sort_by_key(Link::ends);
        }
        if let Encoder::Sequence(sequence) = &mut self.encoder
            && let Some(Repeats { habits: Some(habits), .. }) = &mut sequence.repeats
        {
            *habits = items.iter().map(|old| old.map_or(0.0, |old| habits[old as usize])).collect();
        }
        self.item_tables().for_each(|rows| *rows = pick(rows, items));
        self.item_bias =
            items.iter().map(|old| old.map_or(bias, |old| self.item_bias[old as usize])).collect();
        self.user_rows = self.user_rows.map(|rows| pick(&rows, users));
        self
    }
}

fn pick(rows: &Array2<f32>, wanted: &[Option<u32>]) -> Array2<f32> {
    let mut picked = Array2::zeros((wanted.len(), rows.ncols()));
    for (mut row, old) in picked.rows_mut().into_iter().zip(wanted) {
        if let Some(old) = old {
            row.assign(&rows.row(*old as usize));
        }
    }
    picked
}
