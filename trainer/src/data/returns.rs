//! Returns, which a log gives as negative counts.

use hashbrown::{HashMap, HashSet};

use super::{Interner, Log};

/// The rows that returns took out of a log.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Returns {
    /// The returns themselves.
    pub returns: usize,
    /// Purchases that they cancelled in full.
    pub cancelled: usize,
}

impl Log {
    /// Takes each return off the latest purchases before it, or off any where there are no times.
    /// What is left of a return belongs to a purchase from before the log began.
    pub(crate) fn settle_returns(&mut self) -> Returns {
        let Some(counts) = self.counts.as_ref().filter(|all| all.iter().any(|&count| count < 0.0))
        else {
            return Returns::default();
        };
        let (mut left, mut is_involved) = (counts.clone(), vec![false; counts.len()]);
        let mut found = Returns::default();
        for user in 0..self.users.len() {
            // For each returned item, the units that are not yet matched to a purchase.
            let mut owed = HashMap::<u32, f64>::new();
            for at in self.events(user).filter(|&at| counts[at] < 0.0) {
                let early = if self.times.is_some() { 0.0 } else { -f64::from(counts[at]) };
                *owed.entry(self.event_items[at]).or_default() += early;
                found.returns += 1;
            }
            for at in self.events(user).rev() {
                let Some(owed) = owed.get_mut(&self.event_items[at]) else { continue };
                let count = f64::from(counts[at]);
                is_involved[at] = true;
                if count > 0.0 {
                    // Fractional quantities cancel only to within their rounding.
                    let is_cancelled = count - *owed <= count * 1e-6;
                    left[at] = if is_cancelled { 0.0 } else { (count - *owed) as f32 };
                    found.cancelled += usize::from(is_cancelled);
                    *owed = (*owed - count).max(0.0);
                } else if self.times.is_some() {
                    *owed -= count;
                }
            }
        }
        self.returned = Some(Box::new(self.select(|_, at| is_involved[at])));
        self.counts = Some(left);
        self.retain(|_, event| event.count > 0.0);
        found
    }

    /// Those who gave back all that they had.
    pub(crate) fn users_without_events(&self) -> Vec<&str> {
        let Some(returned) = &self.returned else { return Vec::new() };
        let others: HashSet<&str> = self.users.iter().collect();
        returned.users.iter().filter(|id| !others.contains(id)).collect()
    }

    /// The log as it was before its returns were settled, with its users in the order of their ids.
    pub(super) fn unsettled(&self) -> Self {
        let parts = || std::iter::once(self).chain(self.returned.as_deref());
        let mut ids: Vec<_> = parts().flat_map(|part| part.users.iter()).collect();
        ids.sort_unstable();
        let (mut users, mut items) = (Interner::default(), Interner::default());
        ids.into_iter().for_each(|id| _ = users.number(id));

        let (mut all, mut row_users) = (self.without_events(), Vec::new());
        let mut with_returns = HashSet::new();
        for (part, is_original) in
            self.returned.iter().map(|part| (&**part, true)).chain([(self, false)])
        {
            let numbers: Vec<_> = part.items.iter().map(|id| items.number(id)).collect();
            for (own, id) in part.users.iter().enumerate() {
                let user = users.number(id);
                for mut event in part.events(own).map(|at| part.event(at)) {
                    event.item = numbers[event.item as usize];
                    if is_original {
                        with_returns.insert((user, event.item));
                    } else if with_returns.contains(&(user, event.item)) {
                        continue;
                    }
                    all.push(event);
                    row_users.push(user);
                }
            }
        }
        (all.users, all.items) = (users.ids, items.ids);
        all.group_by_user(row_users);
        all
    }
}
