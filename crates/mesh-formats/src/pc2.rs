use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::read::cursor::{Cursor, Encoding, Scalar};
use crate::write::{check_pose, invalid};

const SIGNATURE: [u8; 12] = *b"POINTCACHE2\0";

/// A `.pc2` file: the positions of a mesh's vertices over time, in single precision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointCache {
    /// Frames of the animation from one sample to the next.
    pub frames_per_sample: f64,
    /// At least one pose. All have the same length, which is not zero.
    pub samples: Vec<Vec<[f64; 3]>>,
}

impl PointCache {
    /// Reads a file.
    ///
    /// # Errors
    /// Fails if the file is missing, too large or malformed.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let cache = crate::read::read_bytes(path).and_then(|bytes| Self::parse(&bytes));
        cache.map_err(|error| error.in_file(path))
    }

    /// Reads the content of a file.
    ///
    /// # Errors
    /// Fails if the content is malformed or holds no position.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::binary(bytes, Encoding::LittleEndian);
        if cursor.bytes("the signature")? != SIGNATURE
            || cursor.integer(Scalar::I32, "a version")? != 1
        {
            return Err(cursor.error("this is not version 1 of the POINTCACHE2 format"));
        }
        let points = cursor.count(Scalar::I32, "points", 12)?;
        cursor.real(Scalar::F32, "the first frame")?;
        let frames_per_sample = cursor.real(Scalar::F32, "the sample rate")?;
        if !(frames_per_sample > 0.0 && frames_per_sample.is_finite()) {
            return Err(cursor.error(format!(
                "the sample rate must be positive, found {frames_per_sample}"
            )));
        }
        let samples = cursor.count(Scalar::I32, "samples", 12 * points.max(1))?;
        if points == 0 || samples == 0 {
            return Err(Error::new("the cache holds no position"));
        }
        let mut sample = |_| {
            (0..points)
                .map(|_| cursor.point(Scalar::F32))
                .collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            frames_per_sample,
            samples: (0..samples).map(&mut sample).collect::<Result<_>>()?,
        })
    }

    /// Writes one sample per frame, from frame 0, holding one pose in memory at a time.
    ///
    /// # Errors
    /// Fails if a pose does, if one does not have `points` positions, or if `out` fails.
    pub fn write(
        mut out: impl Write,
        points: usize,
        poses: impl ExactSizeIterator<Item = io::Result<Vec<[f64; 3]>>>,
    ) -> io::Result<()> {
        let int = |count: usize| {
            i32::try_from(count)
                .map(i32::to_le_bytes)
                .map_err(|e| invalid(e.to_string()))
        };
        out.write_all(&SIGNATURE)?;
        let header = [
            int(1)?,
            int(points)?,
            0_f32.to_le_bytes(),
            1_f32.to_le_bytes(),
            int(poses.len())?,
        ];
        out.write_all(header.as_flattened())?;
        for pose in poses {
            let pose = pose?;
            check_pose(pose.len(), points)?;
            let bytes: Vec<_> = pose
                .as_flattened()
                .iter()
                .map(|&x| (x as f32).to_le_bytes())
                .collect();
            out.write_all(bytes.as_flattened())?;
        }
        Ok(())
    }
}
