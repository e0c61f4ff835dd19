//! What the reader cannot tell. It goes on by the likeliest answer, so that one message can hold
//! all of a file's questions.

use std::cell::RefCell;
use std::rc::Rc;

use crate::message::{Error, ErrorKind, Result, Setting};

/// Settings, with their values as they would be typed.
pub type Answer = Vec<(Setting, String)>;

/// The questions so far, each with its likeliest answer. Clones share them.
#[derive(Clone, Default)]
pub struct Questions(Rc<RefCell<Vec<(String, Answer)>>>);

impl Questions {
    /// Adds a question, unless an earlier row or file has raised it.
    pub fn add(&self, question: String, answer: Answer) {
        let mut asked = self.0.borrow_mut();
        if asked.iter().all(|(_, earlier)| *earlier != answer) {
            asked.push((question, answer));
        }
    }

    /// Runs `read`, whose result stands only if it asked nothing. A fault that it meets after a
    /// question may come of the answer that it assumed, and so waits for the next run.
    pub fn during<T>(read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let questions = Self::default();
        let outcome = read(&questions);
        let (asked, answers): (Vec<_>, Vec<_>) = questions.0.take().into_iter().unzip();
        match outcome {
            _ if asked.is_empty() => outcome,
            Err(open) if open.kind() == ErrorKind::Question => {
                Err(open.and(format!("\n{}", asked.join("\n"))))
            }
            _ => {
                Err(Error::new(ErrorKind::Question, asked.join("\n")).answered_by(answers.concat()))
            }
        }
    }
}

/// An [`Answer`]: `answer![USER_COLUMN => 2, ITEM_COLUMN => 1]`.
macro_rules! answer {
    ($($setting:expr => $value:expr),*) => { vec![$(($setting.into(), $value.to_string())),*] };
}

/// Adds a question, after its likeliest answer: `ask!(questions, [ZERO => "unrated"], "is 0 ...")`.
macro_rules! ask {
    ($questions:expr, [$($answer:tt)*], $($text:tt)+) => {
        $questions.add(format!($($text)+), $crate::input::questions::answer![$($answer)*])
    };
}

pub(super) use {answer, ask};
