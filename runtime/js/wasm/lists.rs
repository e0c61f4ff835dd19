//! The questions that are answered with a list.

use pocketrec_runtime::{Allow, Answer, Owner, Query, Resolved, Scored};

use crate::call::{Call, mismatched};
use crate::memory::borrow;
use crate::reply::{OrFail, Reply};

/// Whom a list is for.
enum Asker {
    History(Resolved<'static>),
    Owner(Owner<'static>),
}

impl Asker {
    #[inline(never)]
    fn resolved(&mut self, call: &mut Call) -> &mut Resolved<'static> {
        match self {
            Self::History(resolved) => resolved,
            Self::Owner(owner) => owner.resolved(&mut call.model).or_fail(),
        }
    }
}

/// What every question starts with.
struct Question {
    asker: Asker,
    query: Query<'static>,
    scratch: &'static mut [u8],
    gives_reasons: bool,
}

impl Call {
    /// Reads a question, and gives the number of its history's ids that the model lacks. Then gives
    /// what `ask` answers: each item's row, score and reason.
    #[inline(never)]
    fn answer(
        &mut self,
        ask: fn(&mut Self, &mut Question, &'static mut [Scored]) -> Answer<'static>,
    ) {
        let asker = if self.arguments.flag() {
            Asker::Owner(self.owner().0)
        } else {
            let count = self.arguments.count();
            let history = (0..count).map(|_| self.arguments.entry());
            Asker::History(self.model.resolve_row_interactions(history, borrow(count)).or_fail())
        };
        let (query, scratch, gives_reasons) = (self.query(), self.scratch(), self.arguments.flag());
        let question = &mut Question { asker, query, scratch, gives_reasons };
        let history = question.asker.resolved(self);
        if self.arguments.flag() {
            self.model.identify(history, self.arguments.text()).or_fail();
        }
        history.unknown().give();

        let list = borrow(self.arguments.word().min(self.model.items()) as usize);
        let answer = ask(self, question, list);
        answer.popular.give();
        let history = question.gives_reasons.then_some(&*question.asker.resolved(self));
        for item in answer.items {
            item.row.give();
            item.score.give();
            self.give_reason(history, item.row, question.scratch);
        }
    }

    /// Gives the row and lift of the liked item that does most for `row`, or else one `None`.
    #[inline(never)]
    pub fn give_reason(&mut self, history: Option<&Resolved<'_>>, row: u32, scratch: &mut [u8]) {
        let reason =
            history.and_then(|history| self.model.because(history, row, scratch).or_fail());
        reason.map(|reason| reason.row).give();
        reason.into_iter().for_each(|reason| reason.lift.give());
    }
}

pub fn recommend(call: &mut Call) {
    call.answer(|Call { model, .. }, Question { asker, query, scratch, .. }, list| {
        let Answer { items, popular } = match asker {
            Asker::History(history) => model.recommend(history, query, scratch, list),
            Asker::Owner(owner) => owner.recommend(model, query, scratch, list),
        }
        .or_fail();
        let len = items.len();
        let items = &mut list[..len];
        if !popular {
            items.iter_mut().for_each(|item| item.score = model.prediction(item.score));
        }
        Answer { items, popular }
    });
}

pub fn similar(call: &mut Call) {
    call.answer(|Call { model, arguments }, Question { asker, query, scratch, .. }, list| {
        let row = arguments.word();
        match asker {
            Asker::History(_) => model.similar(row, query, scratch, list),
            Asker::Owner(owner) => owner.similar(model, row, query, scratch, list),
        }
        .or_fail()
    });
}

pub fn starters(call: &mut Call) {
    call.answer(|call, Question { query, scratch, .. }, list| Answer {
        items: call.model.starters(query, scratch, list).or_fail(),
        popular: true,
    });
}

/// Predicts the rows of the query's `only`.
pub fn predict(call: &mut Call) {
    call.answer(|call, Question { asker, query, scratch, .. }, list| {
        let Allow::Rows(rows) = query.allow else { mismatched() };
        let history = asker.resolved(call);
        Answer { items: call.model.predict(history, rows, scratch, list).or_fail(), popular: false }
    });
}
