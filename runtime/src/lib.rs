//! Scores a pocketrec model in place, without std or a heap.
