//! Tables from Arrow.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{DataType, TimeUnit};

use super::{Column, Table, Time};
use crate::error::{Error, Result, ensure};

/// Converts an Arrow record batch to a table. Nulls become missing values. Float columns without
/// nulls are borrowed, and all other columns are copied.
impl<'a> TryFrom<&'a RecordBatch> for Table<'a> {
    type Error = Error;

    fn try_from(batch: &'a RecordBatch) -> Result<Self> {
        let fields = batch.schema_ref().fields();
        let mut table = Self::new([]).with_names(fields.iter().map(|field| field.name()));
        for (at, (field, array)) in fields.iter().zip(batch.columns()).enumerate() {
            let named = |error| Error::Data(format!("column {:?}: {error}", field.name()));
            let column = column(array).map_err(named)?;
            if field.dict_is_ordered() == Some(true) && column.levels().is_some() {
                let levels = converted(array.as_any_dictionary().values(), &DataType::LargeUtf8)?;
                let levels = levels.as_string::<i64>().iter().flatten().map(str::to_owned);
                table.orders.insert(at, levels.collect());
            }
            table.columns.push(column);
        }
        Ok(table)
    }
}

fn converted(
    array: &dyn Array,
    to: &DataType,
) -> Result<impl std::ops::Deref<Target = dyn Array> + use<>> {
    cast(array, to).map_err(|error| Error::Data(error.to_string()))
}

fn column(array: &dyn Array) -> Result<Column<'_>> {
    use DataType::*;
    if array.null_count() == 0 {
        if let Some(values) = array.as_primitive_opt::<Float64Type>() {
            return Ok(values.values()[..].into());
        }
        if let Some(values) = array.as_primitive_opt::<Float32Type>() {
            return Ok(values.values()[..].into());
        }
    }
    // In microseconds, through the type of that kind of time.
    let times = |time, through: DataType| {
        let whole = converted(&*converted(array, &through)?, &Int64)?;
        let seconds = |microseconds: Option<i64>| match microseconds {
            None => f64::NAN,
            Some(it) if time == Time::Duration => it as f64 / 1e6,
            // A double would round the last microsecond of a distant day up.
            Some(it) => it.div_euclid(1_000_000) as f64,
        };
        let zone = match &through {
            Timestamp(_, zone) => zone.as_deref().map(str::to_owned),
            _ => None,
        };
        Ok(Column::times_in(time, zone, whole.as_primitive::<Int64Type>().iter().map(seconds)))
    };
    let kind = match array.data_type() {
        Dictionary(_, values) => values,
        kind => kind,
    };
    match kind {
        Utf8 | LargeUtf8 | Utf8View => {
            Ok(Column::text(converted(array, &LargeUtf8)?.as_string::<i64>().iter()))
        }
        Date32 | Date64 | Timestamp(_, None) => {
            times(Time::Date, Timestamp(TimeUnit::Microsecond, None))
        }
        Timestamp(_, zone) => times(Time::Instant, Timestamp(TimeUnit::Microsecond, zone.clone())),
        Time32(_) | Time64(_) => times(Time::TimeOfDay, Time64(TimeUnit::Microsecond)),
        Duration(_) => times(Time::Duration, Duration(TimeUnit::Microsecond)),
        _ => {
            let is_number = kind.is_numeric() || matches!(kind, Boolean | Null);
            ensure!(
                is_number,
                "the Arrow type {kind} is not supported. Convert the column to numbers, text, \
                 dates, times or durations."
            );
            Ok(Column::numbers(converted(array, &Float64)?.as_primitive::<Float64Type>().iter()))
        }
    }
}
