//! Runs pocketrec on emulated boards.
