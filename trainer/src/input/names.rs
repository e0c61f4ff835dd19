//! The names that columns usually go by.

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Item,
    Rating,
    Count,
    Time,
    /// Ratings in some files and counts in others.
    Value,
    CatalogueId,
    Title,
    Tags,
}

const PEOPLE: &str = "user customer cust reviewer member visitor client account person subscriber listener reader \
                      viewer player shopper buyer patron household profile";
const THINGS: &str = "item product prod movie film artist book song track album stock article business game app anime \
                      video show content recipe joke venue location poi news course sku";
const KEYS: &str = "id idx index number num no nr key code uuid";
const LABELS: &str = "name title description";
const EVENTS: &str = "event invoice order purchase transaction sale review rating rated created creation submitted \
                      watched viewed played purchased ordered interaction checkin visit click play view";

/// Lower-case letters and digits only, without RecBole's `:token` or a unit in brackets.
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name).to_lowercase();
    let untyped = [":token", ":token_seq", ":float", ":float_seq"]
        .iter()
        .find_map(|kind| name.trim().strip_suffix(kind));
    untyped.unwrap_or(&name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether two names differ only in case, spacing and punctuation.
pub fn same(one: &str, other: &str) -> bool {
    let plain_one = plain(one);
    one == other || (!plain_one.is_empty() && plain_one == plain(other))
}

/// Whether a column of this name holds ids of some kind.
pub fn is_key(name: &str) -> bool {
    let name = plain(name);
    name.is_empty() || name.starts_with("unnamed") || KEYS.split(' ').any(|key| name.ends_with(key))
}

/// Whether this name has any role.
pub fn is_known(name: &str) -> bool {
    use Role::{CatalogueId, Count, Item, Rating, Tags, Time, Title, User, Value};
    let name = plain(name);
    [User, Item, Rating, Count, Time, Value, CatalogueId, Title, Tags]
        .iter()
        .any(|role| role.rank_plain(&name).is_some())
}

impl Role {
    /// How well a name fits: 0 is best. A better fit wins, and a tie is the user's to settle.
    pub fn rank(self, name: &str) -> Option<usize> {
        self.rank_plain(&plain(name))
    }

    fn rank_plain(self, name: &str) -> Option<usize> {
        let among = |words: &str, name: &str| words.split(' ').any(|word| word == name);
        let is = |words: &str| among(words, name);
        let joins = |firsts: &str, seconds: &str| {
            firsts
                .split(' ')
                .any(|first| name.strip_prefix(first).is_some_and(|rest| among(seconds, rest)))
        };
        let is_item_key =
            || joins(THINGS, KEYS) || is("sku asin isbn isbn10 isbn13 ean upc gtin barcode iid");
        let fits: &[bool] = match self {
            Self::User => &[
                is(PEOPLE) || joins(PEOPLE, KEYS) || joins("id", PEOPLE) || is("uid users"),
                joins(PEOPLE, "name"),
                joins("session device", KEYS) || is("session"),
            ],
            Self::Item => &[
                is_item_key() || joins("id", THINGS) || is("item"),
                is(THINGS) && !is("stock location content") || is("items"),
                joins(THINGS, LABELS) || is("title"),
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
            Self::Value => &[is("score value grade rate preference pref feedback")
                || joins("review user my", "score")],
            Self::Time => &[
                is("timestamp ts epoch unixtime unixtimestamp unixreviewtime datetime")
                    || joins("timestamp time ts", "ms utc"),
                is("date"),
                is("time") || joins(EVENTS, "timestamp ts datetime date at on"),
                joins(EVENTS, "time") || is("created when tdat"),
            ],
            Self::CatalogueId => &[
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
        };
        fits.iter().position(|&fits| fits)
    }
}
