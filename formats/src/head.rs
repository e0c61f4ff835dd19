//! The sixteen bytes that start every file, and the checksum that they hold.

use crc::{CRC_32_ISO_HDLC, Crc};

use crate::{FormatError, MAX_FILE_BYTES};

#[cfg(not(feature = "fast-check"))]
type Method = crc::NoTable;
#[cfg(feature = "fast-check")]
type Method = crc::Table<1>;

static CRC: Crc<u32, Method> = Crc::<u32, Method>::new(&CRC_32_ISO_HDLC);

/// The files that start with a [`Head`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum FileKind {
    /// A model.
    Model,
    /// A saved history.
    History,
    /// A float checkpoint, which only the trainer reads.
    Checkpoint,
    /// An owner's saved state.
    Owner,
}

impl FileKind {
    /// The file's first four bytes.
    pub const fn magic(self) -> &'static str {
        match self {
            Self::Model => "PRMD",
            Self::History => "PRHI",
            Self::Checkpoint => "PRCK",
            Self::Owner => "PROW",
        }
    }

    /// The format version that this release writes. It reads every version from 1 up to this.
    pub const fn newest_version(self) -> u32 {
        match self {
            Self::Model => 2,
            Self::History => 2,
            Self::Checkpoint | Self::Owner => 1,
        }
    }

    /// What a message calls such a file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::History => "history",
            Self::Checkpoint => "checkpoint",
            Self::Owner => "owner's state",
        }
    }
}

/// What a file says of itself. On the wire: magic, version, length and checksum, four bytes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Head {
    /// The version of its kind's format that the file follows.
    pub version: u32,
    /// The file's length, head included. Bytes after it are not the file's.
    pub length: u32,
    /// The CRC-32 of the bytes after the head.
    pub checksum: u32,
}

impl Head {
    /// The head's length.
    pub const BYTES: usize = 16;

    /// Reads the head from a file's first bytes, given how many the storage holds in all.
    pub fn parse(kind: FileKind, start: &[u8], available: usize) -> Result<Self, FormatError> {
        let given = u32::try_from(available).unwrap_or(u32::MAX);
        let Some([magic, version, length, checksum]) = start.as_chunks::<4>().0.first_chunk()
        else {
            return Err(FormatError::Truncated { needed: Self::BYTES as u32, given });
        };
        let number = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
        let (found, length, checksum) = (number(version), number(length), number(checksum));
        if magic != kind.magic().as_bytes() {
            Err(FormatError::Magic { expected: kind })
        } else if !(1..=kind.newest_version()).contains(&found) {
            Err(FormatError::Version { found })
        } else if length > given {
            Err(FormatError::Truncated { needed: length, given })
        } else if !(Self::BYTES as u32..=MAX_FILE_BYTES).contains(&length) {
            Err(FormatError::Malformed)
        } else {
            Ok(Self { version: found, length, checksum })
        }
    }

    /// Checks a whole file that is in memory, and returns the bytes after its head.
    pub fn open(kind: FileKind, file: &[u8]) -> Result<&[u8], FormatError> {
        let head = Self::parse(kind, file, file.len())?;
        let rest = file.get(Self::BYTES..head.length as usize).ok_or(FormatError::Malformed)?;
        head.verify(CRC.checksum(rest))?;
        Ok(rest)
    }

    /// Compares the stored checksum with the one computed.
    pub fn verify(&self, computed: u32) -> Result<(), FormatError> {
        let stored = self.checksum;
        (computed == stored).then_some(()).ok_or(FormatError::Checksum { stored, computed })
    }

    /// Fills in the head at the start of `file` to match the bytes after it, which follow the
    /// newest version.
    pub fn seal(kind: FileKind, file: &mut [u8]) -> Result<(), FormatError> {
        let length = u32::try_from(file.len()).map_err(|_| FormatError::Malformed)?;
        let (head, rest) = file
            .split_first_chunk_mut::<{ Self::BYTES }>()
            .filter(|_| length <= MAX_FILE_BYTES)
            .ok_or(FormatError::Malformed)?;
        let numbers = [kind.newest_version(), length, CRC.checksum(rest)].map(u32::to_le_bytes);
        let bytes = kind.magic().as_bytes().iter().chain(numbers.as_flattened());
        head.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        Ok(())
    }
}

/// A file's checksum, computed a piece at a time.
#[derive(Clone, Default)]
pub struct Checksum(u32);

impl Checksum {
    /// Takes in the next bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        // A digest that was kept would hide its algorithm from the compiler, and link the others.
        let mut digest = CRC.digest_with_initial((!self.0).reverse_bits());
        digest.update(bytes);
        self.0 = digest.finalize();
    }

    /// The checksum of the bytes so far.
    pub fn value(&self) -> u32 {
        self.0
    }
}
