//! Reads `.bin`, `.npy` and `.npz` files. The extension decides the format, and any other is raw like `.bin`.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::{Bytes, Element, Layout, LayoutError, Tensor, Writable, WrongLength, npy};

/// What the caller knows about a file. A `.bin` needs `element`; a file that says otherwise is refused.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    pub element: Option<&'a Element>,
    /// Without it, a `.bin` is one long vector.
    pub shape: Option<&'a [usize]>,
    /// The array to take from an `.npz` that holds several.
    pub member: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raw,
    Npy,
    Npz,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {problem}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub problem: Box<Problem>,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is a Git LFS pointer, not the data; run `git lfs pull`")]
    LfsPointer,
    #[error(
        "it is not an .npy file: the NumPy header is missing; raw data, as `tofile` writes it, belongs in a .bin"
    )]
    NotNpy,
    #[error("it has a NumPy header, so it is not raw data; give it the extension .npy")]
    NpyAsRaw,
    #[error("it is truncated: it ends after {0} bytes, within the NumPy header")]
    TruncatedHeader(usize),
    #[error("its NumPy header is malformed: {0}")]
    BadHeader(String),
    #[error("it is truncated or of another shape: {0}")]
    Truncated(WrongLength),
    #[error("it is too long, with trailing data: {0}")]
    TrailingData(WrongLength),
    #[error("it has trailing data: a second array follows the first; save several arrays with `np.savez`")]
    SavedTwice,
    #[error("it is truncated or of another dtype: {bytes} bytes are no whole number of {element} elements")]
    PartialElement { bytes: usize, element: Element },
    #[error("it holds {0}, and only numbers can be compared")]
    NotNumbers(String),
    #[error("a raw file does not tell its dtype, so the dtype must be given")]
    RawNeedsDtype,
    #[error("NumPy saved its dtype only as `{descr}`, so the dtype must be given (likely {likely})")]
    VoidNeedsDtype { descr: String, likely: &'static str },
    #[error("its dtype is {found}, but {wanted} is expected")]
    WrongDtype { found: String, wanted: Element },
    #[error("its shape is {found:?}, but {wanted:?} is expected")]
    WrongShape { found: Vec<usize>, wanted: Vec<usize> },
    #[error("it holds a value that does not fit in four bits")]
    PastFourBits,
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("it is truncated or not an .npz archive ({0})")]
    BadArchive(#[from] ZipError),
    #[error("it holds {}, so a member must be named", list(.0))]
    NeedsMember(Vec<String>),
    #[error("it has no member `{wanted}`; it holds {}", list(found))]
    NoSuchMember { wanted: String, found: Vec<String> },
    #[error("only an .npz file has members")]
    NoMembers,
}

fn list(members: &[String]) -> String {
    match members {
        [] => "no arrays".to_owned(),
        _ => itertools::join(members.iter().map(|name| format!("`{name}`")), ", "),
    }
}

impl From<WrongLength> for Problem {
    fn from(wrong: WrongLength) -> Self {
        if wrong.found < wrong.layout.byte_len() { Self::Truncated(wrong) } else { Self::TrailingData(wrong) }
    }
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "npy" => Self::Npy,
            Some(extension) if extension == "npz" => Self::Npz,
            _ => Self::Raw,
        }
    }
}

pub fn read(path: &Path, options: ReadOptions) -> Result<Tensor, FileError> {
    with_contents(path, |bytes| match Format::of(path) {
        Format::Npz => npy::parse(extract(&bytes, options.member)?, options),
        _ if options.member.is_some() => Err(Problem::NoMembers),
        Format::Npy => npy::parse(bytes, options),
        Format::Raw => raw(bytes, options),
    })
}

/// The names of the arrays in an `.npz` file.
pub fn members(path: &Path) -> Result<Vec<String>, FileError> {
    with_contents(path, |bytes| member_names(&ZipArchive::new(Cursor::new(&*bytes))?))
}

fn with_contents<T>(path: &Path, parse: impl FnOnce(Bytes) -> Result<T, Problem>) -> Result<T, FileError> {
    let contents = || match Bytes::open(path)? {
        bytes if bytes.starts_with(b"version https://git-lfs.github.com/spec/") => Err(Problem::LfsPointer),
        bytes => parse(bytes),
    };
    contents().map_err(|problem| FileError { path: path.to_owned(), problem: Box::new(problem) })
}

fn raw(bytes: Bytes, options: ReadOptions) -> Result<Tensor, Problem> {
    if bytes.starts_with(npy::MAGIC) {
        return Err(Problem::NpyAsRaw);
    }
    let element = options.element.ok_or(Problem::RawNeedsDtype)?.clone();
    let shape = match options.shape {
        Some(shape) => shape.to_vec(),
        None if (bytes.len() * 8).is_multiple_of(element.bits()) => vec![bytes.len() * 8 / element.bits()],
        None => return Err(Problem::PartialElement { bytes: bytes.len(), element }),
    };
    Ok(Tensor::new(Layout::new(element, shape)?, bytes)?)
}

fn member_names(archive: &ZipArchive<Cursor<&[u8]>>) -> Result<Vec<String>, Problem> {
    let names = archive.file_names().collect::<Result<Vec<_>, _>>()?;
    Ok(names.iter().filter_map(|name| name.strip_suffix(".npy")).map(str::to_owned).collect())
}

fn extract(bytes: &[u8], member: Option<&str>) -> Result<Bytes, Problem> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let found = member_names(&archive)?;
    let name = match (member, &found[..]) {
        (None, [only]) => only,
        (None, _) => return Err(Problem::NeedsMember(found)),
        (Some(wanted), _) => {
            match found.iter().find(|&name| name == wanted || Some(&**name) == wanted.strip_suffix(".npy")) {
                Some(name) => name,
                None => return Err(Problem::NoSuchMember { wanted: wanted.to_owned(), found }),
            }
        }
    };
    let mut entry = archive.by_name(&format!("{name}.npy"))?;
    let size = entry.size();
    if size > Layout::MAX_BYTES + npy::LONGEST_HEADER as u64 {
        return Err(LayoutError::TooLarge(vec![size as usize]).into());
    }
    let mut contents = Writable::zeroed(size as usize)?;
    // In pieces, so that the checksum reads each one from the cache.
    contents.chunks_mut(256 << 10).try_for_each(|piece| entry.read_exact(piece))?;
    // The checksum is verified at the end of the member.
    if entry.read(&mut [0])? > 0 {
        return Err(ZipError::InvalidArchive("a member is longer than its stated size".into()).into());
    }
    Ok(contents.freeze()?)
}
