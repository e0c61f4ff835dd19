//! Brings a log's events into order, and takes some of them out. Both work in place, since a log
//! may fill much of the memory.

use std::cmp::Ordering;

use super::{Event, Ids, Log};

impl Log {
    /// A log with the same kinds of column and no events.
    pub(crate) fn without_events(&self) -> Self {
        Self {
            ratings: self.ratings.as_ref().map(|_| Vec::new()),
            reactions: self.reactions.as_ref().map(|_| Vec::new()),
            counts: self.counts.as_ref().map(|_| Vec::new()),
            times: self.times.as_ref().map(|_| Vec::new()),
            timing: self.timing,
            rules: self.rules.clone(),
            ..Self::default()
        }
    }

    /// Appends an event to the columns.
    pub(crate) fn push(&mut self, event: Event) {
        self.resize(self.event_items.len() + 1);
        self.set(self.event_items.len() - 1, event);
    }

    fn resize(&mut self, events: usize) {
        self.event_items.resize(events, 0);
        self.ratings.iter_mut().chain(&mut self.counts).for_each(|all| all.resize(events, 0.0));
        self.reactions.iter_mut().for_each(|all| all.resize(events, None));
        self.times.iter_mut().for_each(|all| all.resize(events, 0));
    }

    #[inline]
    pub(super) fn set(&mut self, at: usize, event: Event) {
        self.event_items[at] = event.item;
        self.ratings.iter_mut().for_each(|all| all[at] = event.rating.unwrap_or(f32::NAN));
        self.reactions.iter_mut().for_each(|all| all[at] = event.reaction);
        self.counts.iter_mut().for_each(|all| all[at] = event.count);
        self.times.iter_mut().for_each(|all| all[at] = event.time);
    }

    /// Groups columns that are in the order of their rows. `row_users` is each row's user.
    pub(crate) fn group_by_user(&mut self, row_users: Vec<u32>) {
        let mut next = vec![0u32; self.users.len() + 1];
        row_users.iter().for_each(|&user| next[user as usize + 1] += 1);
        (1..next.len()).for_each(|user| next[user] += next[user - 1]);
        self.starts = next.iter().map(|&start| start as usize).collect();
        if !row_users.is_sorted() {
            let mut places = row_users;
            for place in &mut places {
                let next = &mut next[*place as usize];
                (*place, *next) = (*next, *next + 1);
            }
            self.move_events(&places);
        }
        if self.times.is_some() {
            self.sort_by_time();
        }
    }

    /// Everything moves 32 bits at a time through one spare column, which sets the peak memory.
    fn move_events(&mut self, places: &[u32]) {
        let spare = &mut vec![0; places.len()];
        scatter(&mut self.event_items, places, spare, |item| item, |_, bits| bits);
        for column in self.ratings.iter_mut().chain(&mut self.counts) {
            scatter(column, places, spare, f32::to_bits, |_, bits| f32::from_bits(bits));
        }
        if let Some(times) = &mut self.times {
            let with_low = |time: i64, low| time >> 32 << 32 | i64::from(low);
            let with_high = |time: i64, high| i64::from(high) << 32 | time & 0xffff_ffff;
            scatter(times, places, spare, |time| time as u32, with_low);
            scatter(times, places, spare, |time| (time >> 32) as u32, with_high);
        }
        if let Some(reactions) = &mut self.reactions {
            let unsorted = reactions.clone();
            places
                .iter()
                .zip(unsorted)
                .for_each(|(&at, reaction)| reactions[at as usize] = reaction);
        }
    }

    fn sort_by_time(&mut self) {
        let mut events = Vec::new();
        for user in 0..self.users.len() {
            let span = self.events(user);
            if self.times.as_ref().is_some_and(|all| all[span.clone()].is_sorted_by(|a, b| a < b)) {
                continue;
            }
            events.extend(span.clone().map(|at| self.event(at)));
            events.sort_unstable_by_key(|event| event.time);
            for step in events.chunk_by_mut(|a, b| a.time == b.time).filter(|step| step.len() > 1) {
                step.sort_unstable_by(|a, b| self.break_tie(a, b));
            }
            span.zip(events.drain(..)).for_each(|(at, event)| self.set(at, event));
        }
    }

    /// Orders events at one time, so that the order of the rows decides nothing. Purchases come
    /// before returns, and the higher rating is the later.
    fn break_tie(&self, a: &Event, b: &Event) -> Ordering {
        let id = |event: &Event| self.items.bytes(event.item as usize);
        let rating = |event: &Event| event.rating.unwrap_or(f32::NAN);
        (id(a), a.count < 0.0)
            .cmp(&(id(b), b.count < 0.0))
            .then(rating(a).total_cmp(&rating(b)))
            .then(a.count.total_cmp(&b.count))
            .then(a.reaction.cmp(&b.reaction))
    }

    /// The events for which `keep(user, position)` holds, with only their own users and items.
    pub fn select(&self, keep: impl Fn(usize, usize) -> bool) -> Self {
        let mut part = self.without_events();
        part.starts.push(0);
        for user in 0..self.users.len() {
            self.events(user).filter(|&at| keep(user, at)).for_each(|at| part.push(self.event(at)));
            part.starts.push(part.event_items.len());
        }
        part.keep_used_ids(&self.users, &self.items);
        part
    }

    /// Keeps the events for which `keep(user, event)` holds, and only their users and items.
    /// Returns how many events went.
    pub(crate) fn retain(&mut self, mut keep: impl FnMut(usize, &Event) -> bool) -> usize {
        let (mut start, mut kept) = (0, 0);
        for user in 0..self.users.len() {
            let end = self.starts[user + 1];
            for at in start..end {
                let event = self.event(at);
                if keep(user, &event) {
                    self.set(kept, event);
                    kept += 1;
                }
            }
            (start, self.starts[user + 1]) = (end, kept);
        }
        self.resize(kept);
        let (users, items) = (std::mem::take(&mut self.users), std::mem::take(&mut self.items));
        self.keep_used_ids(&users, &items);
        start - kept
    }

    /// Takes, of the ids that the events are numbered by, those that have an event.
    fn keep_used_ids(&mut self, users: &Ids, items: &Ids) {
        let used = users.iter().enumerate().filter(|&(user, _)| !self.events(user).is_empty());
        self.users = used.map(|(_, id)| id).collect();
        self.starts.dedup();

        let mut numbers = vec![None; items.len()];
        self.event_items.iter().for_each(|&item| numbers[item as usize] = Some(0));
        for (id, number) in items.iter().zip(&mut numbers).filter(|(_, number)| number.is_some()) {
            *number = Some(self.items.len() as u32);
            self.items.push(id);
        }
        for item in &mut self.event_items {
            *item = numbers[*item as usize].unwrap_or_default();
        }
    }
}

/// Moves the part that `get` takes from each value to that value's place, where `set` puts it in.
fn scatter<T: Copy>(
    column: &mut [T],
    places: &[u32],
    spare: &mut [u32],
    get: impl Fn(T) -> u32,
    set: impl Fn(T, u32) -> T,
) {
    column.iter().zip(places).for_each(|(&value, &place)| spare[place as usize] = get(value));
    column.iter_mut().zip(spare).for_each(|(value, bits)| *value = set(*value, *bits));
}
