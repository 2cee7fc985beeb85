//! Serde for what has a stored form. Each goes as its versioned record, so it stays exact and opens
//! in later releases: as bytes, or as Base64 in a format that people read.

use crate::error::Result;
use crate::model::Model;
use crate::moments::Moments;
use crate::validate::Buckets;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

fn write<S: Serializer>(record: Result<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
    let bytes = record.map_err(ser::Error::custom)?;
    match serializer.is_human_readable() {
        true => serializer.serialize_str(&BASE64_STANDARD.encode(bytes)),
        false => serializer.serialize_bytes(&bytes),
    }
}

fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    match deserializer.is_human_readable() {
        true => {
            BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)
        }
        false => serde_bytes::deserialize(deserializer),
    }
}

macro_rules! as_record {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                write(self.to_bytes(), serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::from_bytes(&read(deserializer)?).map_err(de::Error::custom)
            }
        }
    )*};
}

as_record!(Model, Moments, Buckets);
