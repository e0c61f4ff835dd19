//! `demo`

use std::path::PathBuf;

use super::outputs::make_room;
use super::{Host, Outcome, Table};
use crate::data::demo::{HISTORIES, catalogue_csv, ordered_log_csv};
use crate::data::{Access, Log, StagedFile};
use crate::input::{Purpose, read_catalogue_bytes, read_log_bytes};
use crate::message::{Message, Result, Setting, counted};
use crate::models::ModelKind;
use crate::report::Summary;
use crate::serve::Request;
use crate::train::{Extras, Silent, Training, train};

const READERS: [&str; 2] = ["Ann", "Bo"];

#[derive(clap::Args)]
pub struct Options {
    /// Write its catalogue, log and models here.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let (log_text, catalogue_text) = (ordered_log_csv(), catalogue_csv());
        let (log, _) =
            read_log_bytes("log", log_text.as_str(), &Default::default(), Purpose::Training)?;
        let catalogue =
            read_catalogue_bytes("books", catalogue_text.as_str(), &Default::default())?;
        let books = counted(catalogue.iter().len(), "book");
        let extras = Extras { label: "demo".into(), catalogue: Some(catalogue), titles: true };
        host.say(format!(
            "This bookshop is synthetic. At first it has only a catalogue of {books}.\n"
        ));
        let unread = Training { extras: extras.clone(), ..Training::default() };
        let first = train(Log::default(), &unread, &mut Silent)?;
        host.say_all(Summary::of_training(&first)?.lines.into_iter().map(Message::new));
        let (id, model) = (HISTORIES[0][0], &first.model);
        let title = |row| model.title(row, None).unwrap_or_default();
        host.say(format!("\nWith no log, a reader of \"{}\" is offered:", title(model.row(id)?)));
        for item in model.recommend(&[id], 3)? {
            host.say(format!("  {}", title(item.row)));
        }

        let readers = counted(log.users.len(), "reader");
        host.say(format!("\nThen it adds a log of {readers}, which shows what follows what.\n"));
        let trained_as = |kind: ModelKind| {
            let mut training =
                Training { model: kind.into(), extras: extras.clone(), ..Training::default() };
            training.model.set(Setting::Hidden, "16")?;
            if kind == ModelKind::Sequence {
                let series =
                    [("links", "2700"), ("trend", "false"), ("fading", "0,0.7"), ("epochs", "24")];
                for (setting, text) in series {
                    training.model.set(Setting::named(setting), text)?;
                }
            }
            train(&log, &training, &mut Silent)
        };
        let trained = trained_as(ModelKind::Sequence)?;
        host.say_all(Summary::of_training(&trained)?.lines.into_iter().map(Message::new));

        let model = &trained.model;
        let lister = model.lister(&Request { n: 5, because: true, ..Request::default() })?;
        let mut places = Vec::new();
        host.say(
            "\nTwo readers whom the model has never met have read the same books, in another order:"
                .into(),
        );
        for (reader, history) in READERS.into_iter().zip(HISTORIES) {
            host.say(format!("  {reader:<3}  {}", history.join(", then ")));
            let list = lister.list(&model.owner(history.map(|id| (id, None)))?)?;
            places.extend(list.items.into_iter().zip(1..).map(|(item, rank)| (reader, rank, item)));
        }
        host.say("\nThe device's runtime suggests what comes next for each:".into());
        let items = || places.iter().map(|place| place.2);
        let table = Table::default()
            .texts("user", places.iter().map(|place| Some(place.0)))
            .counts("rank", places.iter().map(|place| place.1))
            .texts("item", items().map(|item| Some(item.id)))
            .singles("score", items().map(|item| item.score))
            .texts("title", items().map(|item| model.title(item.row, None)))
            .texts("because", items().map(|item| model.title(item.because?, None)));

        let Some(folder) = &self.save else { return Ok(table.into()) };
        // The integration guide uses the plain model, which the smallest build of the runtime opens.
        let plain = trained_as(ModelKind::Cdae)?.model;
        let files = [
            ("log.csv", log_text.as_bytes()),
            ("books.csv", catalogue_text.as_bytes()),
            ("shelf.pocketrec", plain.bytes()),
            ("sequence.pocketrec", model.bytes()),
        ];
        let paths = files.map(|(name, _)| folder.join(name));
        make_room(folder, &paths, None)?;
        let stage = |(path, (_, bytes))| StagedFile::of(path, Access::Usual, bytes);
        let files =
            paths.iter().map(PathBuf::as_path).zip(files).map(stage).collect::<Result<_>>()?;
        Ok(Outcome { files, ..table.into() })
    }
}
