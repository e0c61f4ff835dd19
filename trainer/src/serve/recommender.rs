//! A checked model file, with its ids and titles unpacked.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pocketrec_formats::index::Reach;
use pocketrec_formats::shaping::Steps;
use pocketrec_formats::{FileKind, Head, MAX_FILE_BYTES, Section};
use pocketrec_runtime::{Model, Stamp};

use super::Owner;
use crate::data::{Access, Catalogue, FeedbackRules, Ids, Log, OutputKind, Privacy, StagedFile};
use crate::input::{Purpose, ReadOptions, Source, Summary, read_log};
use crate::message::{Result, error, quoted, shown};

const CHECKED: &str = "the bytes were checked";

/// A model, ready to be asked. Every answer comes from the runtime that a device runs.
#[derive(Clone, Debug)]
pub struct Recommender {
    bytes: Vec<u8>,
    stamp: Stamp,
    ids: Ids,
    /// `[rows]`, or empty unless the file holds titles.
    titles: Ids,
    /// `[rows]`, or empty unless the model predicts ratings.
    means: Vec<f32>,
    mean_of_means: f32,
    rules: FeedbackRules,
}

impl Recommender {
    /// Reads and checks a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            // The head comes first, so that a huge file of another kind is refused at once.
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            (&file).take(Head::BYTES as u64).read_to_end(&mut bytes)?;
            if bytes.len() == Head::BYTES {
                let head = Head::parse(FileKind::Model, &bytes, MAX_FILE_BYTES as usize)?;
                file.take(u64::from(head.length) - Head::BYTES as u64).read_to_end(&mut bytes)?;
            }
            Self::from_bytes(bytes)
        };
        read().map_err(|error| error.at(shown(path)))
    }

    /// Checks a file's bytes, and runs its self-test.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let mut model = Model::open(bytes.as_slice())?;
        model.self_test(&mut vec![0; model.scratch_bytes()])?;
        let (mut ids, mut titles, mut means) = (Ids::default(), Ids::default(), Vec::new());
        for row in 0..model.items() {
            ids.push(model.id(row)?);
            if model.layout().has(Section::Titles) {
                titles.push(model.title(row)?.unwrap_or_default());
            }
            means.extend(model.mean_rating(row)?);
        }
        let mean_of_means =
            (means.iter().copied().map(f64::from).sum::<f64>() / ids.len() as f64) as f32;
        let (span, shape) =
            (model.layout().span(Section::FeedbackRules), model.layout().descriptor());
        let section = &bytes[span.start as usize..][..span.len as usize];
        let rules = FeedbackRules::from_section(section, shape.zero_is_unrated)?;
        Ok(Self { rules, stamp: model.stamp(), ids, titles, means, mean_of_means, bytes })
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Each row's id.
    pub fn ids(&self) -> &Ids {
        &self.ids
    }

    /// The runtime's view of it.
    pub fn model(&self) -> Model<&[u8]> {
        Model::reopen(self.bytes.as_slice(), self.stamp).expect(CHECKED)
    }

    /// The tags' names.
    pub fn tags(&self) -> Vec<String> {
        let mut model = self.model();
        (0..model.tag_count()).map(|tag| model.tag_name(tag).expect(CHECKED).into()).collect()
    }

    /// Whether the file holds titles.
    pub(crate) fn has_titles(&self) -> bool {
        !self.titles.is_empty()
    }

    /// How far its index searches, if it has one.
    pub fn index_reach(&self) -> Option<Reach> {
        Reach::from_sections(self.section(Section::Index), self.section(Section::Margins))
    }

    /// The terms that it was trained under, if it is differentially private.
    pub fn privacy(&self) -> Option<Privacy> {
        Privacy::from_section(self.section(Section::Privacy))
    }

    /// The limit on exposure that it was trained under, if it had one.
    pub(crate) fn max_exposure(&self) -> Option<f64> {
        self.section(Section::Exposure).first_chunk().copied().map(f64::from_le_bytes)
    }

    /// The ids that no list may hold.
    pub(crate) fn banned(&self) -> impl Iterator<Item = &str> {
        let bits = self.section(Section::Banned);
        let is_banned =
            |row: &usize| bits.get(row / 8).is_some_and(|byte| byte >> (row % 8) & 1 == 1);
        (0..self.ids.len()).filter(is_banned).map(|row| self.ids.get(row))
    }

    /// What a boost of 1 adds to a score.
    pub fn score_step(&self) -> f32 {
        self.section(Section::Steps).first_chunk().map_or(Steps::ASSUMED, Steps::from_bytes).score
    }

    pub(super) fn section(&self, section: Section) -> &[u8] {
        let span = self.model().layout().span(section);
        &self.bytes[span.start as usize..][..span.len as usize]
    }

    /// A rating model's mean rating for a row, or that of an average item.
    pub(crate) fn mean_rating(&self, row: Option<u32>) -> f32 {
        row.and_then(|row| self.means.get(row as usize).copied()).unwrap_or(self.mean_of_means)
    }

    /// An average item's rating, moved by how far this owner rates above the items' means.
    pub(super) fn usual_rating(&self, owner: &Owner) -> Option<f32> {
        /// Average ratings that are added to every history, so that a short one moves it little.
        const PRIOR: f32 = 5.0;
        let model = self.model();
        let scale = model.rating_scale().filter(|_| model.predicts_ratings())?;
        let gaps = owner
            .history
            .iter()
            .filter_map(|had| Some(had.rating? - self.mean_rating(Some(had.id))));
        let (sum, count) = gaps.fold((0.0, PRIOR), |(sum, count), gap| (sum + gap, count + 1.0));
        Some((self.mean_of_means + sum / count).clamp(scale.min, scale.max))
    }

    /// How the feedback of its log was read.
    pub fn rules(&self) -> &FeedbackRules {
        &self.rules
    }

    /// How to read histories and truth for this model.
    pub fn purpose(&self) -> Purpose<'_> {
        Purpose::Scoring { scale: self.model().rating_scale(), rules: &self.rules }
    }

    /// Reads histories or truth by this model's rules. It refuses a log whose items would be the
    /// model's, but for what a spreadsheet or pandas did to the ids on one side.
    pub fn read_log<'a>(
        &self,
        source: impl Into<Source<'a>>,
        options: &ReadOptions,
    ) -> Result<(Log, Summary)> {
        let (log, summary) = read_log(source, options, self.purpose())?;
        if !log.rules.exact_ids {
            self.ids.refuse_damaged(&log.items, ["the model", &summary.file])?;
        }
        Ok((log, summary))
    }

    /// The row of each of these ids, where the model has it.
    pub fn rows_of(&self, ids: &Ids) -> Vec<Option<u32>> {
        let mut model = self.model();
        ids.iter().map(|id| model.find(id).expect(CHECKED)).collect()
    }

    /// The row of an id that must be in the model.
    pub fn row(&self, id: &str) -> Result<u32> {
        let lacks = || {
            let (id, first) = (quoted(id), quoted(self.ids.get(0)));
            error!(Input, "the model has no item {id}; its ids look like {first}")
        };
        self.model().find(id)?.ok_or_else(lacks)
    }

    /// A row's title: the catalogue's if it has one, or else the file's own.
    pub fn title<'a>(&'a self, row: u32, catalogue: Option<&'a Catalogue>) -> Option<&'a str> {
        let listed = catalogue.and_then(|catalogue| catalogue.get(self.ids.get(row as usize)));
        let own = self.has_titles().then(|| self.titles.get(row as usize));
        [listed.map(|item| &*item.title), own].into_iter().flatten().find(|title| !title.is_empty())
    }

    /// Whether the file keeps a row for this user.
    pub(crate) fn knows_user(&self, id: &str) -> Result<bool> {
        let mut model = self.model();
        let mut nothing = model.resolve_rows([], &mut [])?;
        Ok(model.identify(&mut nothing, id)?)
    }

    /// Writes the file. It replaces only another model, and is private if it holds users.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputKind::Model.check(path.as_ref(), false)?;
        self.stage(path.as_ref())?.commit()
    }

    /// Writes the file beside its place, so that several can be put in place together.
    pub fn stage(&self, path: &Path) -> Result<StagedFile> {
        StagedFile::of(path, self.access(), &self.bytes)
    }

    /// Who should be able to read this model, in any form.
    pub(crate) fn access(&self) -> Access {
        Access::for_users(self.model().users() as usize)
    }
}
