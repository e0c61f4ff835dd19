//! The kinds of model, and the settings of any one of them.

use clap::{ArgMatches, Args, Command, FromArgMatches};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{
    AutoRecSettings, CdaeSettings, CommonSettings, Sampling, SequenceSettings, Side, TowerSettings,
    Towers, fields,
};
use crate::data::{Examples, Goal};
use crate::learn::{Model, Recipe};
use crate::message::declared::refusal;
use crate::message::{Error, Result, Setting, error, mentions};
use crate::numeric::Random;

mentions!(LINKS, MODEL);

/// A kind of model. It displays as its name and parses from it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    clap::ValueEnum,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelKind {
    /// Denoising autoencoder: lists from likes, and the fastest on a device.
    Cdae,
    /// Order-aware CDAE: what comes next, from order, trend and repeats.
    Sequence,
    /// Item-based AutoRec: the most accurate ratings, from a small file.
    AutorecItem,
    /// User-based AutoRec: ratings, with less work for a device and a larger file.
    AutorecUser,
    /// Learned metric: lists from the distance between a user's point and an item's.
    Mefl,
    /// Learned matcher: lists from a small network over a user's vector and an item's.
    Mafl,
    /// The metric and the matcher joined: for ranking candidates, and the slowest on a device.
    Ddfl,
}

impl ModelKind {
    /// Every kind.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// What it learns from and is judged by.
    pub fn goal(self) -> Goal {
        if matches!(self, Self::AutorecItem | Self::AutorecUser) {
            Goal::Ratings
        } else {
            Goal::Lists
        }
    }

    /// Whether it can have links, and so can be counted or made from a catalogue.
    pub(crate) fn has_links(self) -> bool {
        matches!(self, Self::Cdae | Self::Sequence)
    }

    /// Whether it has this setting.
    pub fn takes(self, setting: Setting) -> bool {
        let is_declared = self.options().get_arguments().any(|own| Setting::from(own) == setting);
        is_declared && ModelSettings::from(self).family().uses(setting)
    }

    /// The options that its family's settings declare.
    pub(crate) fn options(self) -> Command {
        let command = Command::new("settings").no_binary_name(true);
        match self.into() {
            ModelSettings::Cdae(_) => CdaeSettings::augment_args(command),
            ModelSettings::Sequence(_) => SequenceSettings::augment_args(command),
            ModelSettings::AutoRec(_) => AutoRecSettings::augment_args(command),
            ModelSettings::Towers(_) => TowerSettings::augment_args(command),
        }
    }

    /// The error for a setting that it does not have.
    pub(crate) fn refuses(self, setting: Setting) -> Error {
        let others = Self::ALL.iter().filter(|kind| kind.takes(setting)).map(Self::to_string);
        let others = Some(others.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty());
        let others = others.map_or(String::new(), |names| format!("; it is for {names}"));
        error!(Setting, "{} does not apply to {}{others}", setting.mention(), MODEL.is(self))
    }
}

/// A kind of model with its settings. Those that are `None` are left to the model.
///
/// ```
/// use pocketrec::models::{CdaeSettings, ModelKind, ModelSettings};
///
/// let typed = ModelSettings::Cdae(CdaeSettings { links: Some(5000), ..Default::default() });
/// let mut named = ModelSettings::from(ModelKind::Cdae);
/// named.set(pocketrec::Setting::named("links"), "5000")?;
/// assert_eq!(named, typed);
/// # pocketrec::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ModelSettings {
    /// CDAE.
    Cdae(CdaeSettings),
    /// The order-aware CDAE.
    Sequence(SequenceSettings),
    /// Either form of AutoRec.
    AutoRec(AutoRecSettings),
    /// MeFL, MaFL or DDFL.
    Towers(TowerSettings),
}

/// What each family's settings offer.
pub(super) trait Family {
    fn kind(&self) -> ModelKind;

    /// Whether this member of the family has a use for one of its fields.
    fn uses(&self, _setting: Setting) -> bool {
        true
    }

    /// The settings that decide the shapes of the weights, which a warm start cannot change.
    fn shape(&self) -> &[&str];

    /// Refuses whatever would be wrong for any log.
    fn check(&self) -> Result<()>;

    /// With every default filled in, as training on these examples chooses them.
    fn resolved(&self, examples: &Examples) -> Result<ModelSettings>;

    /// Makes a model with fresh weights, from settings that have been checked.
    fn build<'a>(&self, examples: &'a Examples, random: &mut Random)
    -> Result<Box<dyn Model + 'a>>;
}

impl From<ModelKind> for ModelSettings {
    fn from(kind: ModelKind) -> Self {
        let autorec = |side| Self::AutoRec(AutoRecSettings { side, ..Default::default() });
        let towers = |towers| Self::Towers(TowerSettings { towers, ..Default::default() });
        match kind {
            ModelKind::Cdae => Self::Cdae(CdaeSettings::default()),
            ModelKind::Sequence => Self::Sequence(SequenceSettings::default()),
            ModelKind::AutorecItem => autorec(Side::Item),
            ModelKind::AutorecUser => autorec(Side::User),
            ModelKind::Mefl => towers(Towers::Mefl),
            ModelKind::Mafl => towers(Towers::Mafl),
            ModelKind::Ddfl => towers(Towers::Ddfl),
        }
    }
}

impl ModelSettings {
    fn family(&self) -> &dyn Family {
        match self {
            Self::Cdae(own) => own,
            Self::Sequence(own) => own,
            Self::AutoRec(own) => own,
            Self::Towers(own) => own,
        }
    }

    /// Takes the one setting that was parsed.
    fn update(&mut self, setting: Setting, parsed: &ArgMatches) -> Result<(), clap::Error> {
        match (self, parsed.try_get_one::<Sampling>(setting.name())) {
            (
                Self::Cdae(CdaeSettings { sampling, .. })
                | Self::Towers(TowerSettings { sampling, .. }),
                Ok(given),
            ) => {
                *sampling = given.copied();
                Ok(())
            }
            (Self::Cdae(own), _) => own.update_from_arg_matches(parsed),
            (Self::Sequence(own), _) => own.update_from_arg_matches(parsed),
            (Self::AutoRec(own), _) => own.update_from_arg_matches(parsed),
            (Self::Towers(own), _) => own.update_from_arg_matches(parsed),
        }
    }

    /// The kind of model.
    pub fn kind(&self) -> ModelKind {
        self.family().kind()
    }

    /// The settings that every model has.
    pub fn common(&self) -> &CommonSettings {
        match self {
            Self::Cdae(CdaeSettings { common, .. })
            | Self::Sequence(SequenceSettings { common, .. })
            | Self::AutoRec(AutoRecSettings { common, .. })
            | Self::Towers(TowerSettings { common, .. }) => common,
        }
    }

    /// The same, to change.
    pub fn common_mut(&mut self) -> &mut CommonSettings {
        match self {
            Self::Cdae(CdaeSettings { common, .. })
            | Self::Sequence(SequenceSettings { common, .. })
            | Self::AutoRec(AutoRecSettings { common, .. })
            | Self::Towers(TowerSettings { common, .. }) => common,
        }
    }

    /// Whether the file will hold a row and the id of each user.
    pub fn keeps_users(&self) -> bool {
        match self {
            Self::Cdae(CdaeSettings { keep_users, .. })
            | Self::AutoRec(AutoRecSettings { keep_users, .. }) => *keep_users == Some(true),
            _ => false,
        }
    }

    /// The most links, if that was given.
    pub(crate) fn links(&self) -> Option<usize> {
        match self {
            Self::Cdae(CdaeSettings { links, .. })
            | Self::Sequence(SequenceSettings { links, .. }) => *links,
            _ => None,
        }
    }

    /// Whether the model is built from counts, with no gradient descent.
    pub(crate) fn is_counted(&self) -> bool {
        matches!(self, Self::Cdae(CdaeSettings { counted, .. })
            | Self::Sequence(SequenceSettings { counted, .. }) if *counted == Some(true))
    }

    /// The most links between items that are described alike, if that was given.
    pub(crate) fn text_links(&self) -> Option<usize> {
        match self {
            Self::Cdae(CdaeSettings { text_links, .. })
            | Self::Sequence(SequenceSettings { text_links, .. }) => *text_links,
            _ => None,
        }
    }

    /// The number of likes below which rows are smoothed, if that was given.
    pub(crate) fn smooth_below(&self) -> Option<usize> {
        match self {
            Self::Cdae(CdaeSettings { smooth_below, .. })
            | Self::Sequence(SequenceSettings { smooth_below, .. }) => *smooth_below,
            _ => None,
        }
    }

    /// Sets one setting from its text, such as `0.3`, `tanh` or `true`.
    pub fn set(&mut self, setting: Setting, text: &str) -> Result<()> {
        let mut options = self.kind().options();
        let option = options.get_arguments().find(|&own| Setting::from(own) == setting);
        let flag = option.and_then(clap::Arg::get_long).filter(|_| self.family().uses(setting));
        let word =
            format!("--{}={}", flag.ok_or_else(|| self.kind().refuses(setting))?, text.trim());
        let parsed = options.try_get_matches_from_mut([word]);
        let updated = parsed.and_then(|parsed| self.update(setting, &parsed));
        updated.map_err(|refused| refusal(&options, &refused))
    }

    /// Each setting that is not `None`, with its text, in order of name.
    pub fn given(&self) -> Vec<(Setting, String)> {
        fields::given(self)
    }

    /// The options that name this model: its kind, and then those settings.
    pub(crate) fn as_options(&self) -> Vec<(Setting, String)> {
        [(MODEL.into(), self.kind().to_string())].into_iter().chain(self.given()).collect()
    }

    /// Refuses settings that are out of range, or that do not go together.
    pub fn check(&self) -> Result<()> {
        if let Some((unused, _)) = self.given().iter().find(|own| !self.family().uses(own.0)) {
            return Err(self.kind().refuses(*unused));
        }
        self.common().check()?;
        self.family().check()
    }

    /// With every default filled in, as training on these examples chooses them.
    pub(crate) fn resolved(&self, examples: &Examples) -> Result<Self> {
        self.family().resolved(examples)
    }

    /// Those of the given settings that decide the shapes of the weights.
    pub(crate) fn shape(&self) -> Vec<(Setting, String)> {
        let mut given = self.given();
        given.retain(|(setting, _)| self.family().shape().contains(&setting.name()));
        given
    }
}

impl Recipe for ModelSettings {
    fn name(&self) -> &'static str {
        self.kind().into()
    }

    fn goal(&self) -> Goal {
        self.kind().goal()
    }

    fn common(&self) -> &CommonSettings {
        self.common()
    }

    fn build<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        self.check()?;
        self.family().build(examples, random)
    }

    fn build_without_links<'a>(
        &self,
        examples: &'a Examples,
        random: &mut Random,
    ) -> Result<Box<dyn Model + 'a>> {
        let mut plain = self.clone();
        if self.kind().takes(LINKS.into()) {
            plain.set(LINKS.into(), "0")?;
        }
        plain.build(examples, random)
    }
}
