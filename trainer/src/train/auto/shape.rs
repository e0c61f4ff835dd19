//! What a search can vary.

use pocketrec_formats::Bits;

use crate::models::{AutoRecSettings, ModelKind, ModelSettings, Side};

/// Row lengths. A device pads rows to multiples of 16, so nothing between is cheaper.
pub const WIDTHS: [usize; 8] = [16, 32, 48, 64, 96, 128, 192, 256];

/// The most links for each item that was learned, or from the text for each item in the catalogue.
/// Past the last they add little but work.
pub const LINKS_AN_ITEM: [f32; 6] = [0.0, 1.5, 3.0, 6.0, 12.0, 18.0];

/// One point of the search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub kind: ModelKind,
    pub is_counted: bool,
    /// A place in [`WIDTHS`].
    pub width: usize,
    pub four_bits: bool,
    pub index: bool,
    /// Whether the order-aware model may have its gated block.
    pub gated: bool,
    /// Whether it follows fashion, and whether it leans on that far more than on a history.
    pub trend: bool,
    pub short_query: bool,
    /// Places in [`LINKS_AN_ITEM`].
    pub links: usize,
    pub text_links: usize,
    /// Steps from the model's own gain for CDAE's links, and from its own regularisation.
    pub gain: i32,
    pub strength: i32,
    pub noise: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    Gain,
    Strength,
    Links,
    Width,
    Bits,
    Kind,
    Trend,
    Query,
}

impl Knob {
    /// Those that usually matter most come first, since a small effort stops early.
    pub fn order(first: &Shape) -> &'static [Self] {
        use Knob::{Bits, Gain, Kind, Links, Query, Strength, Trend, Width};
        match first.kind {
            _ if first.is_counted => &[Width, Links],
            // Its own defaults follow the log, and short trials favour too little regularisation.
            ModelKind::AutorecItem => &[Kind],
            ModelKind::Sequence => &[Links, Trend, Query, Kind, Strength, Gain, Bits, Width],
            _ if first.noise > 0.0 => &[Gain, Kind, Links, Width, Strength],
            _ => &[Gain, Strength, Links, Kind, Bits, Width],
        }
    }
}

impl Shape {
    /// The smallest of a kind.
    pub fn smallest(kind: ModelKind, is_counted: bool) -> Self {
        Self {
            kind,
            is_counted,
            width: 0,
            four_bits: true,
            index: false,
            gated: true,
            trend: true,
            short_query: false,
            links: 0,
            text_links: 0,
            gain: 0,
            strength: 0,
            noise: 0.0,
        }
    }

    /// The shape one step along a knob, if the knob goes that far. Up is mostly towards more work.
    pub fn turned(self, knob: Knob, up: bool, kinds: &[ModelKind]) -> Option<Self> {
        let step = if up { 1 } else { -1 };
        let within = |steps: i32| Some(steps).filter(|steps| steps.abs() <= 3);
        let moved = |at: usize, len| at.checked_add_signed(step as isize).filter(|&at| at < len);
        let turned = match knob {
            // Noise weakens the rows more than the links.
            Knob::Gain
                if self.links > 0 && self.kind == ModelKind::Cdae && (up || self.noise == 0.0) =>
            {
                Self { gain: within(self.gain + step)?, ..self }
            }
            // The models' own values lean to the strong side, for speed.
            Knob::Strength => Self { strength: within(self.strength - step)?, ..self },
            Knob::Links if self.kind.has_links() => {
                Self { links: moved(self.links, LINKS_AN_ITEM.len())?, ..self }
            }
            Knob::Width => Self {
                width: moved(self.width, WIDTHS.len())?,
                four_bits: self.four_bits || up && self.is_counted,
                ..self
            },
            Knob::Bits => Self { four_bits: !up, ..self },
            Knob::Trend if self.kind == ModelKind::Sequence => Self { trend: up, ..self },
            Knob::Query if self.kind == ModelKind::Sequence => Self { short_query: !up, ..self },
            Knob::Kind if up => Self {
                kind: *kinds.iter().skip_while(|&&kind| kind != self.kind).nth(1)?,
                gain: 0,
                strength: 0,
                ..self
            },
            _ => return None,
        };
        Some(turned).filter(|turned| *turned != self)
    }

    /// The next shape on the way to fewer instructions, which gives up first what costs most for
    /// the least quality.
    pub fn quicker(self) -> Option<Self> {
        let fewer_links = Self {
            links: self.links.saturating_sub(1),
            text_links: self.text_links.saturating_sub(1),
            ..self
        };
        let most_links = self.links.max(self.text_links);
        match self {
            Self { kind: ModelKind::Sequence, is_counted: false, gated: true, .. } => {
                Some(Self { gated: false, ..self })
            }
            Self { width: 1.., .. } if self.width >= most_links => {
                Some(Self { width: self.width - 1, ..self })
            }
            _ => Some(fewer_links).filter(|_| most_links > 0),
        }
    }

    /// The fixed settings, with those that decide the size of the rows where they are not fixed.
    pub fn row_settings(&self, fixed: &ModelSettings) -> ModelSettings {
        let (mut settings, width) = (fixed.clone(), WIDTHS[self.width]);
        match &mut settings {
            ModelSettings::AutoRec(AutoRecSettings {
                side: Side::Item,
                components,
                common,
                ..
            }) => {
                // The row's last place holds the user's own bias.
                components.get_or_insert((width - 1).min(common.hidden.unwrap_or(usize::MAX)));
            }
            other => _ = other.common_mut().hidden.get_or_insert(width),
        }
        let common = settings.common_mut();
        common.bits.get_or_insert(if self.four_bits { Bits::Four } else { Bits::Eight });
        common.index = common.index.or(self.index.then_some(true));
        if let (ModelSettings::Sequence(own), false) = (&mut settings, self.gated) {
            own.gated_units.get_or_insert(0);
        }
        if let Some((.., counted)) = settings.link_settings().filter(|_| self.is_counted) {
            *counted = Some(true);
        }
        settings
    }
}
