//! What a model says of itself and of its items.

use crate::call::Call;
use crate::reply::{OrFail, Reply};

pub fn describe(Call { model, .. }: &mut Call) {
    model.name().or_fail().give();
    model.label().or_fail().give();
    model.stamp().0.give();
    model.items().give();
    model.users().give();
    model.file_bytes().give();
    model.scratch_bytes().give();
    model.features().stack_bytes().give();
    model.rating_scale().map(|scale| scale.min).give();
    model.rating_scale().map(|scale| scale.max).give();
    model.predicts_ratings().give();
    model.has_groups().give();
    model.tag_count().give();
    for index in 0..model.tag_count() {
        model.tag_name(index).or_fail().give();
    }
    model.features().names().for_each(Reply::give);
}

pub fn self_test(call: &mut Call) {
    let scratch = call.scratch();
    call.model.self_test(scratch).or_fail();
}

pub fn find(call: &mut Call) {
    call.row().give();
}

/// Gives the tag's index.
pub fn find_tag(call: &mut Call) {
    let name = call.arguments.text();
    call.model.find_tag(name).or_fail().map(u64::trailing_zeros).give();
}

/// Gives a row's id and title.
pub fn names(call: &mut Call) {
    let row = call.arguments.word();
    call.model.id(row).or_fail().give();
    call.model.title(row).or_fail().give();
}

/// Gives a row's popularity, its mean rating, and the index of each of its tags.
pub fn details(call: &mut Call) {
    let row = call.arguments.word();
    call.model.popularity(row).or_fail().give();
    call.model.mean_rating(row).or_fail().give();
    let tags = call.model.tags(row).or_fail();
    (0..u64::BITS).filter(|index| tags >> index & 1 == 1).for_each(Reply::give);
}
