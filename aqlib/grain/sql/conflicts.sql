-- The readings of bins that were read differently on one day, and which of them stands.
-- It is the worst, so that no file's name can hide spoilage.
select
    row,
    source_file,
    source_line,
    row_number() over (
        partition by bin_id, reading_date
        order by
            coalesce(dispatch_date < reading_date, false),
            list_position(['good', 'degraded', 'spoilage'], quality_status) desc nulls last,
            moisture_pct desc nulls last,
            dispatch_date nulls last,
            farmer_id nulls last,
            grain_type nulls last
    ) = 1 as is_kept,
    concat_ws(
        ', ', bin_id, reading_date, grain_type, moisture_pct || '%', quality_status,
        'dispatched ' || dispatch_date
    ) as reading
from contested
order by row
