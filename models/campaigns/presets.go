package campaigns

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/links/destination"
	"shorthop/models/text"
)

const (
	maxPresets    = 100
	maxPresetName = 50
)

// Preset is UTM values that a workspace uses often. Campaigns offer each one as a channel.
type Preset struct {
	ID          int64
	WorkspaceID int64
	Name        string
	UTM         destination.UTM `gorm:"serializer:json"`
}

// TableName is for GORM.
func (Preset) TableName() string { return "utm_presets" }

func presetsOf(tx *gorm.DB, actor access.Actor) *gorm.DB {
	return tx.Model(&Preset{}).Where("workspace_id = ?", actor.WorkspaceID)
}

// Presets lists the workspace's presets by name.
func (s *Service) Presets(ctx context.Context, actor access.Actor) ([]Preset, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var presets []Preset
	err := presetsOf(s.DB.Read(ctx), actor).Order("name").Find(&presets).Error
	text.SortByName(presets, func(preset Preset) string { return preset.Name })
	return presets, err
}

// PresetDraft asks to save a preset.
type PresetDraft struct {
	Name    string
	UTM     destination.UTM
	Replace bool // the values of a preset that has this name, in any letter case
}

// PresetExistsError refuses to change a preset's values when that was not asked for.
type PresetExistsError struct {
	Stored Preset
}

func (e *PresetExistsError) Error() string { return "a preset with this name has other values" }

// SavePreset adds a preset, or replaces the one with its name.
func (s *Service) SavePreset(ctx context.Context, actor access.Actor, draft PresetDraft) (Preset, error) {
	if err := actor.RequireEditor(); err != nil {
		return Preset{}, err
	}
	name, utm, err := checkPreset(draft.Name, draft.UTM)
	if err != nil {
		return Preset{}, err
	}
	preset := Preset{WorkspaceID: actor.WorkspaceID, Name: name, UTM: utm}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		var held []Preset
		if err := presetsOf(tx, actor).Order("name").Find(&held).Error; err != nil {
			return fmt.Errorf("read the presets: %w", err)
		}
		stored, exists := presetNamed(held, name)
		if exists && stored.UTM != utm && !draft.Replace {
			return &PresetExistsError{Stored: stored}
		}
		if exists {
			preset.ID = stored.ID
			return presetsOf(tx, actor).Where("id = ?", stored.ID).Select("name", "utm").Updates(&preset).Error
		}
		if len(held) >= maxPresets {
			return errTooManyPresets("name")
		}
		return tx.Create(&preset).Error
	})
	if database.IsDuplicate(err) {
		return Preset{}, fault.Taken("name", "name_taken", "Someone has just saved a preset with this name.")
	}
	return preset, err
}

func checkPreset(typed string, utm destination.UTM) (string, destination.UTM, error) {
	name, nameErr := text.Line("name", typed, maxPresetName)
	utmErr := utm.Check()
	if nameErr == nil && name == "" {
		nameErr = fault.At("name", "invalid_text", "Give it a name.")
	}
	if utmErr == nil && utm == (destination.UTM{}) {
		utmErr = fault.At("utm.source", "invalid_text", "Enter at least one UTM value.")
	}
	return name, utm, errors.Join(nameErr, utmErr)
}

func errTooManyPresets(field string) error {
	const tooMany = "A workspace can save at most %d channels and presets. Remove one first."
	return fault.At(field, "too_many", tooMany, maxPresets)
}

// presetNamed prefers the exact name, as earlier releases could store two that differ only in letter case.
func presetNamed(all []Preset, name string) (Preset, bool) {
	at := slices.IndexFunc(all, func(preset Preset) bool { return preset.Name == name })
	if at < 0 {
		at = slices.IndexFunc(all, func(preset Preset) bool { return links.NameKey(preset.Name) == links.NameKey(name) })
	}
	if at < 0 {
		return Preset{}, false
	}
	return all[at], true
}

// Preset returns one of the workspace's presets.
func (s *Service) Preset(ctx context.Context, actor access.Actor, id int64) (Preset, error) {
	if err := actor.RequireMember(); err != nil {
		return Preset{}, err
	}
	var preset Preset
	err := presetsOf(s.DB.Read(ctx), actor).Where("id = ?", id).Take(&preset).Error
	if database.IsMissing(err) {
		return Preset{}, fault.Missing("preset")
	}
	return preset, err
}

// RemovePreset deletes a preset. Links that were made with it stay as they are.
func (s *Service) RemovePreset(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.RequireEditor(); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.Changed(presetsOf(tx, actor).Where("id = ?", id).Delete(&Preset{}), fault.Missing("preset"))
	})
}

// EraseWorkspace removes a deleted workspace's presets.
func (s *Service) EraseWorkspace(ctx context.Context, workspaceID int64) error {
	_, err := s.DB.DeleteAll(ctx, "utm_presets", "id", "workspace_id = ?", workspaceID)
	return err
}
