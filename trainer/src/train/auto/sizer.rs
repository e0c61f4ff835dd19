//! Which shapes fit a budget, found by exporting untrained models.

use std::collections::HashMap;

use ndarray::Array2;
use pocketrec_formats::Section;
use pocketrec_formats::packed::{Link, ragged_index_bytes};

use super::Search;
use super::shape::{Knob, LINKS_AN_ITEM, Shape, WIDTHS};
use crate::data::Goal;
use crate::export::{Contents, Profile, export_profiled};
use crate::learn::{Job, Untrained};
use crate::message::{Result, Setting};
use crate::models::{AutoRecSettings, CdaeSettings, LINK_GAIN, ModelKind, ModelSettings};
use crate::numeric::{Basis, tidy};
use crate::serve::{Footprint, Recommender};
use crate::train::counted::{Layout, Statistics};
use crate::train::job::Run;
use crate::train::observer::fewer_items_advice;
use crate::train::{Budget, Note};

/// Places in [`WIDTHS`]: where a search starts if there is room, and the least that is of much use
/// to a large catalogue.
const USUAL_WIDTH: usize = 3;
const USEFUL_WIDTH: usize = 1;
/// It starts with the widest rows that leave room for this share of the links that it wants.
const ROOM_FOR_LINKS: f32 = 0.6;
/// A query so short that popularity decides, and a history only among items that it ties.
const SHORT_QUERY: f32 = 1.5;
/// From this many items, the order-aware model starts twice as wide unless it has noise.
const WIDER_FROM: usize = 8192;
/// With fewer items an index cannot pay.
const INDEX_FROM: usize = 1024;
/// For the descriptor's varints and the sections' padding, which links may lengthen.
const SLACK: usize = 32;

/// What a search works within when it is not told: 256 KB of flash, doubled until each item has 64
/// bytes beside its texts, and 4 KB of RAM for lists or 8 KB for ratings. A width that the user has
/// fixed is taken to fit.
pub fn assumed_budget(run: &Run, fixed: &ModelSettings) -> Budget {
    let (dataset, extras) = (&run.dataset, &run.training.extras);
    let has_components =
        matches!(fixed, ModelSettings::AutoRec(AutoRecSettings { components: Some(_), .. }));
    if fixed.common().hidden.is_some() || has_components {
        return Budget::default();
    }
    let titles = extras.catalogue.as_ref().filter(|_| extras.titles);
    let (title, goal) = (|id| titles?.get(id).map(|item| item.title.len()), fixed.kind().goal());
    let items = dataset.items.iter().map(|id| 64 + id.len() + title(id).unwrap_or(0));
    let users = dataset.users.iter().filter(|_| fixed.keeps_users()).map(|id| 128 + id.len());
    let flash = items.chain(users).sum::<usize>().next_power_of_two().max(256 << 10);
    Budget {
        flash: Some(flash),
        ram: Some(if goal == Goal::Lists { 4 << 10 } else { 8 << 10 }),
        instructions: None,
    }
}

impl Run<'_> {
    /// The sizes of a model without its links, which training can only reduce, and what else is
    /// known of it beforehand.
    pub(in crate::train) fn untrained(
        &self,
        settings: &ModelSettings,
    ) -> Result<(Footprint, Untrained)> {
        let dataset = &self.dataset;
        let mut untrained = if settings.is_counted() && (self.learned > 0 || self.has_text()) {
            let network = Statistics::largest_frame(self.whole(), Layout::of(settings, 0, 0));
            Untrained {
                network,
                decay: 0.0,
                l2: 0.0,
                epochs: 1,
                cost: 200.0 * dataset.events.len() as f64 + 1.0,
            }
        } else {
            Job::new(settings).untrained(dataset)?
        };
        let network = &mut untrained.network;
        let profile = match settings.is_counted() {
            true => Profile::without_users(
                network,
                dataset.items.iter().map(String::from).collect(),
                &vec![1.0; dataset.items.len()],
                dataset.scale,
            ),
            false => Profile::new(network, dataset, 0.0),
        };
        // Fixed coordinates keep the exporter from dropping dimensions that training may yet fill.
        let same = Array2::eye(network.item_rows.ncols());
        network.basis = Some(Basis { matrix: same.clone(), inverse: same });
        let contents = self.contents(settings);
        let plain = Contents { index: false, max_exposure: Some(0.5), ..contents };
        let file = Recommender::from_bytes(export_profiled(network, &profile, &plain)?)?;
        let mut footprint = Footprint::of(&file);
        if contents.index {
            footprint.add_widest_index();
        }
        // Trained weights can make a number in the descriptor a byte longer, and so its padding.
        footprint.file_bytes += 4;
        Ok((footprint, untrained))
    }
}

/// A shape's rows, untrained.
struct Rows {
    footprint: Footprint,
    /// The decay and the L2 weight that the model would choose, and what one fit of it costs.
    decay: f32,
    l2: f32,
    cost: f64,
    epochs: usize,
}

pub struct Sizer<'a> {
    search: &'a Search<'a>,
    /// `[items]`: how many people have each, most first, leaving out the rare ones.
    people: Vec<u32>,
    /// By the settings that decide them.
    rows: HashMap<(ModelKind, Vec<(Setting, String)>), Rows>,
}

impl<'a> Sizer<'a> {
    pub fn new(search: &'a Search) -> Self {
        let mut people = search.run.dataset.people();
        people.retain(|&count| count > 0);
        people.sort_unstable_by(|a, b| b.cmp(a));
        Self { search, people, rows: HashMap::new() }
    }

    /// The settings that the user has fixed for a shape's kind of model.
    pub fn fixed(&self, shape: &Shape) -> &'a ModelSettings {
        self.search
            .candidates
            .iter()
            .find(|own| own.kind() == shape.kind)
            .expect("shapes are of the candidates")
    }

    fn rows(&mut self, shape: &Shape) -> Result<&Rows> {
        let settings = shape.row_settings(self.fixed(shape));
        let key = (shape.kind, settings.given());
        if !self.rows.contains_key(&key) {
            let (footprint, Untrained { decay, l2, epochs, cost, .. }) =
                self.search.run.untrained(&settings)?;
            self.rows.insert(key.clone(), Rows { footprint, decay, l2, cost, epochs });
        }
        Ok(&self.rows[&key])
    }

    /// What one trial of this shape costs.
    pub fn cost(&mut self, shape: &Shape) -> Result<f64> {
        Ok(self.rows(shape)?.cost)
    }

    /// How many epochs a whole trial of it takes.
    pub fn epochs(&mut self, shape: &Shape) -> Result<usize> {
        Ok(self.rows(shape)?.epochs)
    }

    /// How many links from the log and from the text a shape wants, and how many it has room for.
    fn links(&mut self, shape: &Shape) -> Result<([f32; 2], f32)> {
        let Search { run, budget, .. } = self.search;
        let (items, content) = (run.dataset.items.len(), run.content.as_ref());
        let described = if content.is_some_and(|own| own.has_likeness()) { items } else { 0 };
        let wanted = [(shape.links, run.learned), (shape.text_links, described)];
        let footprint = &self.rows(shape)?.footprint;
        let of_series = content.map_or(0, |own| own.series.links() * Link::BYTES);
        let taken =
            footprint.file_bytes + ragged_index_bytes(items as u32) as usize + of_series + SLACK;
        let has_ram = budget.ram.is_none_or(|ram| footprint.ram_bytes_with_links() <= ram);
        let room = budget.flash.unwrap_or(usize::MAX).saturating_sub(taken) / Link::BYTES;
        Ok((
            wanted.map(|(place, items)| LINKS_AN_ITEM[place] * items as f32),
            if has_ram { room as f32 } else { 0.0 },
        ))
    }

    /// All of a shape's settings, if it fits.
    pub fn settings(&mut self, shape: &Shape) -> Result<Option<ModelSettings>> {
        let (Search { run, budget, .. }, (wanted, room)) = (self.search, self.links(shape)?);
        let mut settings = shape.row_settings(self.fixed(shape));
        let Rows { footprint, decay, l2, .. } = self.rows(shape)?;
        if budget.admit("", footprint).is_err() {
            return Ok(None);
        }
        if shape.strength != 0 {
            let scaled =
                |own: f32| Some(tidy(own * 1.6f32.powi(shape.strength))).filter(|_| own > 0.0);
            let common = settings.common_mut();
            // A model has decay or, if its optimiser has none, an L2 term on its rows.
            match scaled(*decay) {
                Some(decay) => _ = common.decay.get_or_insert(decay),
                None => common.l2 = common.l2.or(scaled(*l2)),
            }
        }
        if shape.noise > 0.0 {
            settings.common_mut().user_noise.get_or_insert(shape.noise);
        }
        let share = (room / (wanted[0] + wanted[1]).max(1.0)).min(1.0);
        // Any fewer would not pay for their table and their code.
        let pays = share * (wanted[0] + wanted[1]) >= run.learned as f32 / 2.0;
        let [count, of_text] =
            wanted.map(|own| Some((own * share) as usize).filter(|&own| pays && own > 0));
        if let Some((links, text_links, _)) = settings.link_settings() {
            let has_default = shape.is_counted || shape.kind == ModelKind::Sequence;
            *links = links.or(count).or(has_default.then_some(0));
            *text_links = text_links.or(of_text).or(run.content.as_ref().map(|_| 0));
        }
        match &mut settings {
            _ if shape.is_counted => {}
            ModelSettings::Cdae(CdaeSettings { links: Some(1..), link_gain, .. })
                if shape.gain != 0 =>
            {
                link_gain.get_or_insert(tidy(LINK_GAIN * 4f32.powi(shape.gain)));
            }
            ModelSettings::Sequence(own) => {
                own.trend = own.trend.or((!shape.trend).then_some(false));
                own.query_length = own.query_length.or(shape.short_query.then_some(SHORT_QUERY));
            }
            _ => {}
        }
        Ok(Some(settings))
    }

    /// The shape one step along a knob. Where that costs more than there is, it is made narrower.
    pub fn neighbour(
        &mut self,
        shape: &Shape,
        knob: Knob,
        up: bool,
    ) -> Result<Option<(Shape, ModelSettings)>> {
        let kinds: Vec<_> = self.search.candidates.iter().map(|own| own.kind()).collect();
        // Baskets' queries are as short as they can be while one item still decides a list.
        let turned = shape
            .turned(knob, up, &kinds)
            .filter(|own| !own.short_query || !self.search.run.has_baskets());
        let Some(turned) = turned else { return Ok(None) };
        let narrowest = if matches!(knob, Knob::Bits | Knob::Kind) { 0 } else { turned.width };
        for width in (narrowest..=turned.width).rev() {
            let shape = Shape { width, ..turned };
            // A gain that the user gave asks for links.
            if let Some(settings) =
                self.settings(&shape)?.filter(|settings| settings.check().is_ok())
            {
                return Ok(Some((shape, settings)));
            }
        }
        Ok(None)
    }

    /// Where the search starts, and a note if the catalogue leaves too little room.
    pub fn first_shape(&mut self, is_counted: bool) -> Result<(Shape, Option<Note>)> {
        let (fixed, budget) = (self.search.candidates[0], self.search.budget);
        let (kind, smallest) = (fixed.kind(), Shape::smallest(fixed.kind(), is_counted));
        let given = fixed
            .given()
            .into_iter()
            .map(|(setting, text)| format!(" {}", setting.mention().is(text)));
        let given: String = given.collect();
        let with = if given.is_empty() { given } else { format!(" with{given}") };
        let footprint = self.rows(&smallest)?.footprint.clone();
        if let Err(refusal) =
            budget.admit(&format!("the smallest model of this catalogue{with}"), &footprint)
        {
            let is_flash = budget.flash.is_some_and(|flash| footprint.file_bytes > flash);
            return Err(match self.fewer_items(smallest)?.filter(|_| is_flash) {
                Some(fewer) => {
                    refusal.and(format!(", or keep fewer items: {}", fewer_items_advice(fewer)))
                }
                None => refusal,
            });
        }
        // A row much longer than a quarter of the catalogue has nothing to hold. Text fills fewer
        // dimensions than a log does, and leans more on links.
        let run = self.search.run;
        let known =
            if is_counted && run.has_text() { run.dataset.items.len() } else { self.people.len() };
        let has_both = run.has_text() && 4 * run.learned > known;
        let (is_hidden, is_large) = (self.search.limit < 1.0, known >= WIDER_FROM);
        let widest = match kind {
            _ if is_counted && run.has_text() && !has_both => USEFUL_WIDTH,
            // Further factors mostly fit small groups of people, which then takes more noise.
            _ if is_counted && !run.has_text() && is_hidden && !is_large => USEFUL_WIDTH,
            ModelKind::Sequence if !is_counted && is_large && !is_hidden => USUAL_WIDTH + 2,
            _ => USUAL_WIDTH,
        };
        let wanted = WIDTHS[..=widest].partition_point(|&width| width <= known / 4).max(1) - 1;
        let (links, text_links) = match kind {
            _ if is_counted => {
                if has_both {
                    (3, 3)
                } else {
                    (4, 4)
                }
            }
            ModelKind::Sequence => (2, 3),
            ModelKind::Cdae => (3, 3),
            _ => (0, 0),
        };
        let index = kind.goal() == Goal::Lists && run.dataset.items.len() >= INDEX_FROM;
        let mut first = Shape { links, text_links, ..smallest };
        // Links need their share of the flash more than rows need 8 bits; a ridge needs the bits.
        let mut shapes: Vec<_> = (0..=wanted)
            .rev()
            .flat_map(|width| {
                [false, true].map(|four_bits| Shape { width, four_bits, index, ..first })
            })
            .collect();
        if !kind.has_links() {
            shapes.sort_by_key(|shape| shape.four_bits);
        }
        for shape in shapes {
            let ([of_log, of_text], room) = self.links(&shape)?;
            let is_least = shape.four_bits && shape.width <= USEFUL_WIDTH - usize::from(is_counted);
            let has_room = room
                >= if is_counted && !shape.four_bits { 1.0 } else { ROOM_FOR_LINKS }
                    * (of_log + of_text)
                || is_least
                || room == 0.0 && budget.flash.is_none();
            if has_room && self.settings(&shape)?.is_some() {
                first = shape;
                break;
            }
        }

        let flash = budget.flash.unwrap_or(usize::MAX);
        let useful = Shape { width: USEFUL_WIDTH.min(wanted), ..smallest };
        if self.rows(&useful)?.footprint.file_bytes <= flash {
            return Ok((first, None));
        }
        let (items, fewer) = (run.dataset.items.len(), self.fewer_items(smallest)?);
        Ok((first, Some(Note::Crowded { items, flash, fewer })))
    }

    /// A number of items that leaves room for a useful model, if any does, and their share of the
    /// events.
    fn fewer_items(&mut self, smallest: Shape) -> Result<Option<(usize, f64)>> {
        let (dataset, budget) = (&self.search.run.dataset, self.search.budget);
        let Rows { footprint, .. } = self.rows(&Shape { width: USEFUL_WIDTH + 1, ..smallest })?;
        let constant = [Section::Layers, Section::UserIds, Section::UserRows].map(Section::name);
        let constant = footprint.sections.iter().filter(|section| constant.contains(&section.0));
        let constant: usize = constant.map(|section| section.1).sum();
        // A kilobyte holds the other parts that do not grow with the catalogue, and a tenth is
        // left for links or longer ids.
        let (fixed, items) = (constant + 1024, dataset.items.len());
        let each = footprint.file_bytes.saturating_sub(constant).div_ceil(items);
        let fitting = budget.flash.unwrap_or(usize::MAX).saturating_sub(fixed) / each / 10 * 9;
        let round = 10usize.pow(fitting.max(10).ilog10() - 1);
        let kept = fitting / round * round;
        let events: u64 = self.people.iter().take(kept).map(|&count| u64::from(count)).sum();
        let share = events as f64 / dataset.left_out.log_events.max(1) as f64;
        Ok((1..items).contains(&kept).then_some((kept, share)))
    }
}
