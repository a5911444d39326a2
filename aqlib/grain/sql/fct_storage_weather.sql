-- The weather of each location and local day that has readings, in the order of `days`.
-- A day without weather stays. Every reading then takes its own day's row.
select
    weather.temperature_2m_max,
    weather.temperature_2m_min,
    weather.temperature_2m_mean,
    weather.relative_humidity_2m_mean,
    weather.precipitation_sum,
    coalesce(weather.status = 'complete', false) as has_weather
from days
left join stg_weather as weather
    on weather.location = days.location and weather.date = days.reading_date
order by days.number
