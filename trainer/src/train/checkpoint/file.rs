//! Version 2 of a checkpoint: a safetensors file with one JSON document in its metadata.

use std::collections::{BTreeMap, HashMap};

use ndarray::{Array1, Array2, ArrayD};
use pocketrec_formats::RatingScale;
use pocketrec_formats::index::Reach;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::{Checkpoint, Had};
use crate::data::{FeedbackRules, Limits, OutputKind, Privacy};
use crate::export::Profile;
use crate::message::{Error, Result, Setting, bail, ensure, error, quoted};
use crate::models::{ModelKind, ModelSettings};
use crate::network::{Network, Tensor, Tensors};
use crate::train::Budget;
use crate::train::fit::Blend;

const VERSION: u32 = 2;
/// The key of the document in the metadata.
const KEY: &str = "pocketrec";
/// Sorts after every other tensor, so that its eight bytes end the file.
const CHECKSUM: &str = "xxh64";
/// No weight that training gives comes near this, and sums of such squares stay finite.
const LARGEST: f32 = 1e12;

/// Its fields' names are the format. A key that a later release adds is ignored.
#[derive(Serialize, Deserialize)]
struct Document {
    version: u32,
    model: String,
    settings: BTreeMap<String, String>,
    derived: Vec<String>,
    epochs: usize,
    min_users: u32,
    max_items: Option<usize>,
    flash: Option<usize>,
    ram: Option<usize>,
    /// Least, greatest, and least for a like.
    scale: Option<[f32; 3]>,
    feedback: FeedbackRules,
    #[serde(flatten)]
    had: Had,
    index: Option<Reach>,
    privacy: Option<Privacy>,
    instructions: Option<usize>,
    max_exposure: Option<f64>,
    #[serde(default)]
    blend: Blend,
    #[serde(default)]
    arrivals: Vec<String>,
    unlisted: Option<Vec<String>>,
    network: BTreeMap<String, serde_json::Value>,
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    error!(Format, "malformed checkpoint: {}", quoted(cause.to_string()))
}

pub(super) fn write(checkpoint: &Checkpoint) -> Result<Vec<u8>> {
    let Checkpoint { settings, limits, budget, profile, .. } = checkpoint;
    let mut all = checkpoint.network.to_tensors();
    put_ids(&mut all, "items", &profile.items);
    put_ids(&mut all, "users", &profile.users);
    all.put_integers("items.popularity", profile.popularity.iter().map(|&count| count.into()));
    all.put("items.mean_ratings", &Array1::from_vec(profile.means.clone()));
    all.put("queries", &profile.queries);
    all.arrays.insert(CHECKSUM.into(), Tensor::Bytes(vec![0; 8]));
    let given = settings.given().into_iter();
    let document = Document {
        version: VERSION,
        model: settings.kind().to_string(),
        settings: given.map(|(setting, text)| (setting.name().into(), text)).collect(),
        derived: checkpoint.derived.iter().map(|setting| setting.name().into()).collect(),
        epochs: checkpoint.epochs,
        min_users: limits.min_users,
        max_items: limits.max_items,
        flash: budget.flash,
        ram: budget.ram,
        scale: profile.scale.map(|scale| [scale.min, scale.max, scale.like_from]),
        feedback: checkpoint.rules.clone(),
        had: checkpoint.had,
        index: checkpoint.reach,
        privacy: checkpoint.privacy,
        instructions: budget.instructions,
        max_exposure: checkpoint.max_exposure,
        blend: checkpoint.blend.clone(),
        arrivals: checkpoint.arrivals.clone(),
        unlisted: checkpoint.unlisted.clone(),
        network: all.attributes,
    };
    let metadata =
        HashMap::from([(KEY.into(), serde_json::to_string(&document).map_err(malformed)?)]);

    let packed: Vec<_> =
        all.arrays.into_iter().map(|(name, tensor)| (name, pack(tensor))).collect();
    let views = packed.iter().map(|(name, (dtype, shape, bytes))| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).expect("it is the tensor's shape"))
    });
    let mut file = safetensors::serialize(views, Some(metadata)).map_err(malformed)?;
    let (checked, checksum) = file.split_last_chunk_mut().expect("the checksum was put last");
    *checksum = XxHash64::oneshot(0, checked).to_le_bytes();
    Ok(file)
}

pub(super) fn read(file: &[u8]) -> Result<Checkpoint> {
    ensure!(OutputKind::Checkpoint.starts(file), Format, "not a pocketrec checkpoint");
    ensure!(
        file.split_last_chunk()
            .is_some_and(|(checked, sum)| XxHash64::oneshot(0, checked).to_le_bytes() == *sum),
        Format,
        "damaged or cut short: its checksum does not match"
    );
    let (_, metadata) = SafeTensors::read_metadata(file).map_err(malformed)?;
    let text = metadata.metadata().as_ref().and_then(|all| all.get(KEY)).map_or("", String::as_str);
    let document: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
    let version = &document["version"];
    ensure!(
        *version == VERSION,
        Format,
        "a checkpoint of version {version}, and this release reads up to {VERSION}"
    );
    let document: Document = serde_json::from_value(document).map_err(malformed)?;

    let mut all = Tensors { attributes: document.network, ..Tensors::default() };
    for (name, view) in SafeTensors::deserialize(file).map_err(malformed)?.tensors() {
        all.arrays.extend(unpack(&view).map(|tensor| (name, tensor)));
    }
    for (name, tensor) in &all.arrays {
        let Tensor::Floats(floats) = tensor else { continue };
        if let Some(wild) = floats.iter().find(|own| own.is_nan() || own.abs() > LARGEST) {
            return Err(malformed(format!("{} holds {wild:e}", quoted(name))));
        }
    }
    let network = Network::from_tensors(&all)?;
    let (items, width) = network.item_rows.dim();
    let queries: Array2<f32> = all.get("queries", &[])?;
    let popularity = all.integers("items.popularity")?.iter().map(|&count| u16::try_from(count));
    let profile = Profile {
        items: get_ids(&all, "items")?,
        users: get_ids(&all, "users")?,
        popularity: popularity.collect::<Result<_, _>>().map_err(malformed)?,
        means: all.get::<ndarray::Ix1>("items.mean_ratings", &[])?.to_vec(),
        scale: document.scale.map(|[min, max, like_from]| RatingScale { min, max, like_from }),
        queries,
    };
    let agrees = [profile.items.len(), profile.popularity.len()] == [items; 2]
        && profile.users.len() == network.user_rows.as_ref().map_or(0, |rows| rows.nrows())
        && profile.queries.ncols() == width;
    ensure!(agrees, Format, "malformed checkpoint: its ids do not match its rows");
    ensure!(
        document.blend.fits(&network),
        Format,
        "malformed checkpoint: its blend does not fit its rows"
    );

    let setting = |name: &String| {
        name.parse::<Setting>().map_err(|_| {
            error!(Format, "it has the setting {}, which this release lacks", quoted(name))
        })
    };
    let Ok(kind) = document.model.parse::<ModelKind>() else {
        bail!(Format, "it holds a {} model, which this release lacks", quoted(&document.model));
    };
    let mut settings = ModelSettings::from(kind);
    document.settings.iter().try_for_each(|(name, text)| settings.set(setting(name)?, text))?;
    Ok(Checkpoint {
        settings,
        derived: document.derived.iter().map(setting).collect::<Result<_>>()?,
        epochs: document.epochs,
        limits: Limits { min_users: document.min_users, max_items: document.max_items },
        budget: Budget {
            flash: document.flash,
            ram: document.ram,
            instructions: document.instructions,
        },
        rules: document.feedback,
        had: document.had,
        reach: document.index,
        privacy: document.privacy,
        max_exposure: document.max_exposure,
        blend: document.blend,
        arrivals: document.arrivals,
        unlisted: document.unlisted,
        network,
        profile,
    })
}

fn pack(tensor: Tensor) -> (Dtype, Vec<usize>, Vec<u8>) {
    match tensor {
        Tensor::Floats(all) => {
            (Dtype::F32, all.shape().into(), all.iter().flat_map(|x| x.to_le_bytes()).collect())
        }
        Tensor::Integers(all) => {
            (Dtype::U32, vec![all.len()], all.iter().flat_map(|x| x.to_le_bytes()).collect())
        }
        Tensor::Bytes(all) => (Dtype::U8, vec![all.len()], all),
    }
}

/// `None` for a type that this release has no use for.
fn unpack(view: &TensorView) -> Option<Tensor> {
    let words = view.data().as_chunks().0.iter().copied();
    match view.dtype() {
        Dtype::F32 => ArrayD::from_shape_vec(view.shape(), words.map(f32::from_le_bytes).collect())
            .ok()
            .map(Tensor::Floats),
        Dtype::U32 => Some(Tensor::Integers(words.map(u32::from_le_bytes).collect())),
        Dtype::U8 => Some(Tensor::Bytes(view.data().into())),
        _ => None,
    }
}

fn put_ids(all: &mut Tensors, name: &str, ids: &[String]) {
    all.arrays.insert(format!("{name}.ids"), Tensor::Bytes(ids.concat().into()));
    all.put_integers(format!("{name}.id_lengths"), ids.iter().map(|id| id.len() as u32));
}

fn get_ids(all: &Tensors, name: &str) -> Result<Vec<String>> {
    let Some(Tensor::Bytes(bytes)) = all.arrays.get(&format!("{name}.ids")) else {
        bail!(Format, "its {name}.ids is missing or malformed");
    };
    let mut rest = str::from_utf8(bytes).map_err(malformed)?;
    let next = |&length: &u32| {
        let id;
        (id, rest) = rest
            .split_at_checked(length as usize)
            .ok_or_else(|| malformed("an id is cut short"))?;
        Ok(id.to_owned())
    };
    all.integers(&format!("{name}.id_lengths"))?.iter().map(next).collect()
}
