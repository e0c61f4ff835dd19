//! The names that columns usually go by. They are hints: what a column's values show comes first,
//! and where neither settles it the reader asks.

use super::summary::Role;
use crate::data::normalised;

const PEOPLE: &str = "user customer cust reviewer member visitor client account person subscriber listener reader \
                      viewer player shopper buyer patron household profile";
/// What can stand for a user in a log that has none.
const OCCASIONS: &str = "order transaction invoice basket cart receipt playlist visit";
/// What a person carries or is reached by.
const TOKENS: &str = "card loyalty payer phone email borrower owner holder student patient";
const THINGS: &str = "item product prod movie film artist book song track album stock article business game app anime \
                      video show content recipe joke venue location poi news course sku";
const BARCODES: &str = "sku asin isbn isbn10 isbn13 ean upc gtin barcode iid";
const KEYS: &str = "id idx index number num no nr key code uuid";
const LABELS: &str = "name title description";
const EVENTS: &str = "event invoice order purchase transaction sale review rating rated created creation submitted \
                      watched viewed played purchased ordered interaction checkin visit click play view bought";

// The rest are stems, which may take an ending.
const REJECTIONS: &str = "skip dislik unlik return refund cancel down hid hate remov delet dismiss reject abandon \
                          block unfav unfollow unsubscrib ignor negativ bad void downvot thumbsdown";
const ACTIONS: &str = "like love lik purchas buy bought paid view click play watch listen read add cart wish fav \
                       sav shar complet finish thumb vote rate rating impression seen open follow positiv good up \
                       upvot thumbsup addtocart pageview wishlist download";
const JUDGEMENTS: &str = "event action activit interaction behavio feedback reaction status outcome response verb \
                          sentiment score star grade label percent pct progress satisf prefer recommend";
/// Where, when and how something happened, or what is true of the item for everyone.
const CIRCUMSTANCES: &str = "price cost amount total revenue discount tax fee currenc hour day weekday week month year \
                             season position rank slot page device platform browser countr city region store \
                             channel source referrer campaign payment ship mode method dow size colo latitude longitude reorder renew \
                             verified avg average mean num count";

/// Kinds of item.
const ATTRIBUTES: &str = "type kind group class categor categories genre tag brand department dept aisle section format language \
                          lang gender sex stock available availability new adult explicit premium free sale material unit tier \
                          author publisher director binding shelf shelves bookshelves link url uri";

/// A name that fits only once the path to it is dropped, as in `line.sku`, fits this much worse.
const NESTED: usize = 10;

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Without RecBole's `:token` or a unit in brackets.
fn bare(name: &str) -> &str {
    let name = name.split(['(', '[']).next().unwrap_or(name).trim();
    let kinds = [":token", ":token_seq", ":float", ":float_seq"];
    kinds.iter().find_map(|kind| name.strip_suffix(kind)).unwrap_or(name)
}

/// Lower-case letters and digits only.
fn plain(name: &str) -> String {
    bare(&normalised(name).to_lowercase()).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The words of `isLiked`, `EVENT_TYPE` or `add to cart`, in lower case.
fn words(name: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(bare(name)).split('_').map(String::from).collect()
}

/// Whether a word is one of these stems, perhaps with an ending.
fn has_stem(stems: &str, word: &str) -> bool {
    const ENDINGS: &str = " s e d ed es ing ped ping led red den al als ion ation y ied r ur age ence action orite ourite";
    stems
        .split(' ')
        .any(|stem| word.strip_prefix(stem).is_some_and(|ending| among(ENDINGS, ending)))
}

/// Whether two names differ only in case, spacing and punctuation.
pub fn same(one: &str, other: &str) -> bool {
    let plain_one = plain(one);
    one == other || (!plain_one.is_empty() && plain_one == plain(other))
}

/// Whether a column of this name holds ids of some kind.
pub fn is_key(name: &str) -> bool {
    let name = plain(name);
    KEYS.split(' ').chain(BARCODES.split(' ')).any(|key| name.ends_with(key))
}

/// The same, where the name ends in a whole word that says so: `piano` does not.
pub fn ends_with_key(name: &str) -> bool {
    words(name).last().is_some_and(|last| among(KEYS, last) || among(BARCODES, last))
}

/// Whether this is what a data frame calls its row numbers.
pub fn is_row_number(name: &str) -> bool {
    let name = plain(name);
    name.is_empty()
        || name.starts_with("unnamed")
        || name.contains("index")
        || among("id idx row", &name)
}

/// Whether this name has any role.
pub fn is_known(name: &str) -> bool {
    use Role::{Count, Id, Item, Rating, Tags, Time, Title, User};
    let name = plain(name);
    [User, Item, Rating, Count, Time, Id, Title, Tags]
        .iter()
        .any(|role| role.rank_plain(&name).is_some())
        || is_value(&name)
}

/// Whether this heads ratings in some files and counts in others.
pub fn is_value(name: &str) -> bool {
    among(
        "score value grade rate preference pref feedback reviewscore userscore myscore",
        &plain(name),
    )
}

/// Whether any word of a name is one of these stems.
pub fn has_word(name: &str, stems: &str) -> bool {
    words(name).iter().any(|word| has_stem(stems, word))
}

/// Whether this heads how long something was played, watched or read.
pub fn is_length(name: &str) -> bool {
    !has_word(name, "percent pct at timestamp ts")
        && has_word(
            name,
            "ms milli millisecond sec second minute hour duration dwell elapsed playtime watchtime",
        )
        || has_word(name, "time") && has_word(name, "play watch listen read spent")
}

/// Whether a column of this name could tell people apart.
pub fn suggests_person(name: &str) -> bool {
    let names_person = |word: &String| among(PEOPLE, word) || among(TOKENS, word);
    let is_id = |word: &String| {
        names_person(word) || among(KEYS, word) || among("name hash token address", word)
    };
    let words = words(name);
    Role::User.fits(name) && !stands_in_for_user(name)
        || words.iter().any(names_person) && words.last().is_some_and(is_id)
}

/// How well the name of a sheet, a table or a file fits a log or a catalogue: 0 is best.
pub fn rank_of_table(name: &str, is_catalogue: bool) -> usize {
    let is_log = has_word(
        name,
        "rating event order log interaction history purchase sale play transaction review data",
    );
    let is_things = has_word(name, THINGS) || has_word(name, "catalog catalogue");
    2 * usize::from(is_log == is_catalogue) + usize::from(is_things != is_catalogue)
}

/// Whether this heads the number of units that a shop has.
pub fn is_stock(name: &str) -> bool {
    let is_level = |word: &String| {
        among("stock instock available availability inventory onhand quantity qty", word)
    };
    !is_key(name) && (words(name).iter().any(is_level) || Role::Count.is_named_outright(name))
}

/// Whether a name speaks of what users did or thought, as `event_type`, `is_liked` and `stars` do.
pub fn suggests_feedback(name: &str) -> bool {
    let words = words(name);
    let has = |stems| words.iter().any(|word| has_stem(stems, word));
    let is_about_item = among(THINGS, &words[0]) && (!has(ACTIONS) || has("rating"));
    let is_feedback = has(REJECTIONS) || has(ACTIONS) || has(JUDGEMENTS) || same(name, "eventtype");
    is_feedback
        && (!has(CIRCUMSTANCES) || has("status"))
        && !is_about_item
        && words.last().is_none_or(|last| last != "order")
        || words.len() > 1 && has(REJECTIONS)
}

/// Whether a name speaks of something other than feedback.
pub fn suggests_circumstance(name: &str) -> bool {
    is_key(name) || is_row_number(name) || has_word(name, CIRCUMSTANCES)
}

/// Whether a name speaks of where, how or by whose hand something was sold.
pub fn is_setting(name: &str) -> bool {
    has_word(name, CIRCUMSTANCES)
        || has_word(
            name,
            "till cashier clerk staff branch shop table terminal coupon zip postcode state",
        )
}

/// Whether a name speaks of what an item is, as `category` and `in_stock` do.
pub fn suggests_attribute(name: &str) -> bool {
    is_known(name) && !suggests_feedback(name)
        || words(name).iter().any(|word| has_stem(ATTRIBUTES, word) || among(THINGS, word))
}

/// Whether a value says that the user turned an item down.
pub fn is_rejection(value: &str) -> bool {
    let words = words(value);
    words.len() <= 3 && words.iter().any(|word| word == "not" || has_stem(REJECTIONS, word))
}

/// Whether a value says what a user did.
pub fn is_verb(value: &str) -> bool {
    let words = words(value);
    is_rejection(value) || words.len() <= 3 && words.iter().any(|word| has_stem(ACTIONS, word))
}

/// Whether a user column of this name holds sessions, devices or orders.
pub fn stands_in_for_user(name: &str) -> bool {
    Role::User.rank(name).is_some_and(|rank| rank % NESTED >= 3)
}

impl Role {
    pub(super) fn fits(self, name: &str) -> bool {
        self.rank(name).is_some()
    }

    /// How well a name fits: 0 is best. A better fit wins, and a tie is the user's to settle.
    pub(super) fn rank(self, name: &str) -> Option<usize> {
        let inner = || {
            let (outer, inner) = name.rsplit_once('.')?;
            let (outer, inner) = (plain(outer), plain(inner));
            let is_member = among(KEYS, &inner) && self == Self::Item
                || among(LABELS, &inner) && self == Self::Tags;
            match self {
                _ if is_member => self.rank_plain(&outer),
                Self::User | Self::Item | Self::Rating | Self::Count | Self::Time => {
                    self.rank_plain(&inner)
                }
                _ => None,
            }
        };
        let by_last_word = || {
            let last = words(name).pop()?;
            let fits = match self {
                Self::Item => among(BARCODES, &last),
                Self::Count => among("quantity qty", &last) && name.to_lowercase().contains("item"),
                _ => false,
            };
            fits.then_some(NESTED)
        };
        self.rank_plain(&plain(name)).or_else(|| Some(NESTED + inner().or_else(by_last_word)?))
    }

    /// Whether a name leaves no doubt. `product_rating` does: it may be the product's mean.
    pub(super) fn is_named_outright(self, name: &str) -> bool {
        let is_of_thing = || THINGS.split(' ').any(|thing| plain(name).starts_with(thing));
        match self {
            Self::Rating if same(name, "label") => false,
            Self::Rating => {
                suggests_feedback(name) && !same(name, "rate")
                    || self.rank(name).is_some() && !is_of_thing()
            }
            Self::Item => self.rank(name).is_some_and(|rank| rank <= 1),
            _ => self.rank(name) == Some(0),
        }
    }

    fn rank_plain(self, name: &str) -> Option<usize> {
        let is = |words: &str| among(words, name);
        let joins = |firsts: &str, seconds: &str| {
            let after = |first| name.strip_prefix(first).is_some_and(|rest| among(seconds, rest));
            firsts.split(' ').any(after)
        };
        let is_item_key = || joins(THINGS, KEYS) || is(BARCODES);
        let fits: &[bool] = match self {
            Self::User => &[
                is(PEOPLE) || joins(PEOPLE, KEYS) || joins("id", PEOPLE) || is("uid users"),
                joins(PEOPLE, "name"),
                is("email emailaddress") || joins(PEOPLE, "email"),
                joins("session device", KEYS) || is("session"),
                is(OCCASIONS) || joins(OCCASIONS, KEYS),
            ],
            Self::Item => &[
                is_item_key() || joins("id", THINGS) || is("item"),
                is(THINGS) && !is("stock location content") || is("items"),
                joins(THINGS, LABELS) || is("title"),
                joins(THINGS, "s ids list idlist"),
            ],
            Self::Rating => &[
                is("rating ratings stars overall")
                    || joins("star user review overall my", "rating stars")
                    || joins(THINGS, "rating"),
                is("liked like thumb thumbs vote label recommended isrecommended"),
            ],
            Self::Count => &[
                is("quantity qty count counts plays listens clicks units purchases")
                    || joins("play listen view click purchase watch", "count counts")
                    || joins("order item product", "quantity qty"),
                is("weight views frequency freq playtime"),
            ],
            Self::Time | Self::TimeOfDay => &[
                is("timestamp ts epoch unixtime unixtimestamp unixreviewtime datetime")
                    || joins("timestamp time ts", "ms utc"),
                is("date"),
                is("time") || joins(EVENTS, "timestamp ts datetime date at on"),
                joins(EVENTS, "time") || is("created when tdat"),
            ],
            Self::Event => &[is("event action") || joins("event action", "type name")],
            Self::Id => &[
                is_item_key() && !is("ean upc gtin barcode") || is("id"),
                is_item_key() || is("item"),
                is(THINGS),
            ],
            Self::Title => &[
                is("title name") || joins(THINGS, "title name"),
                is("description") || joins(THINGS, "description"),
                is(THINGS),
            ],
            Self::Tags => &[is("tags tag genres genre categories category class")
                || joins(THINGS, "tags genres genre category")],
            // These change every list, so they are used only when asked for.
            Self::Popularity => {
                &[is(
                    "sold sales unitssold popularity rank salesrank downloads loans plays views votes",
                ) || joins(
                    "rating ratings review reviews play view vote download sales",
                    "count",
                ) || joins("num number numberof total", "ratings reviews votes sold sales plays")]
            }
            Self::Order => &[is("volume vol episode part issue")
                || joins("series volume episode track issue", "index number no order position")],
            Self::Group | Self::Boost => &[],
        };
        fits.iter().position(|&fits| fits)
    }
}
